#pragma once

#include <prof/formats/page.hpp>

#include <string>

namespace prof::formats::html {

/// An SVG element, and a legend if there are several series.
std::string draw_line_chart(const LineChart& chart);

}  // namespace prof::formats::html
