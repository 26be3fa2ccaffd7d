#pragma once

#include <prof/analysis.hpp>

#include <vector>

#include "arguments.hpp"

// The filters that report and diff share.
namespace prof::cli {

/// `own`, then the filters' options.
std::vector<Option> with_filter_options(std::vector<Option> own);
Filter parse_filter(const Arguments& arguments);

/// Throws if a filter, a sort key or --mem-mode needs something that no selected event recorded.
void check_recorded(const Summary& summary);

}  // namespace prof::cli
