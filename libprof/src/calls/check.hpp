#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "calls/functions.h"
#include "calls/mix.hpp"

namespace prof::calls {

/// Is told each size before it is tried, for whoever finds the child dead.
using BeginSize = std::function<void(std::uint64_t size)>;

/// Runs `code` beside `reference` on every small size and on the mix's, at many alignments and against
/// unmapped pages. Returns the first difference, or nothing. Wrong code may well crash: call this in a child.
std::string check_results(CallKind kind, void* code, void* reference, std::span<const CallGroup> mix,
                          const BeginSize& begin_size);

}  // namespace prof::calls
