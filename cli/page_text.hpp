#pragma once

#include <prof/formats/page.hpp>

#include <ostream>

namespace prof::cli {

void write_page_as_text(std::ostream& out, const formats::Page& page);

}  // namespace prof::cli
