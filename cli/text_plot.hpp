#pragma once

#include <prof/formats/page.hpp>

#include <string>

namespace prof::cli {

/// The chart's first series in plain characters, for a terminal of 80 columns. Its x must be a size, above
/// zero and ascending, and is drawn on a logarithmic scale.
std::string plot_as_text(const formats::LineChart& chart);

}  // namespace prof::cli
