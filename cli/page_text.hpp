#pragma once

#include <prof/formats/page.hpp>

#include <ostream>
#include <string>

#include "arguments.hpp"

// For subcommands whose result is a page of tables and charts, shown as text or as HTML.
namespace prof::cli {

inline constexpr Option page_format_option{"format", 0, "text|json|html",
                                           "Default: by the ending of the name given to -o, else text."};

/// The value of page_format_option, or its default.
std::string page_format(const Arguments& arguments);

void write_page_as_text(std::ostream& out, const formats::Page& page);

}  // namespace prof::cli
