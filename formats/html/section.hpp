#pragma once

#include <prof/formats/page.hpp>

#include <iosfwd>

namespace prof::formats::html {

void write_section(std::ostream& out, const PageSection& section);

}  // namespace prof::formats::html
