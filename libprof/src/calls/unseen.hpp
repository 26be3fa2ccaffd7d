#pragma once

#include <string>
#include <vector>

#include "calls/layout.h"

namespace prof::calls {

/// A note for each program that ran without the shim: `first`, which the caller started, and its descendants.
std::vector<std::string> explain_unseen(const CallsHeader& header, const std::string& first);

}  // namespace prof::calls
