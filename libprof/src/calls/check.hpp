#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "calls/functions.h"
#include "calls/mix.hpp"

namespace prof::calls {

/// Runs `code` beside `reference` on every small size and on the mix's, at many alignments and against
/// unmapped pages. Returns the first difference, or nothing. Wrong code may well crash: call this in a child.
/// `current_size` always holds the size being tried, for whoever finds the child dead.
std::string check_results(CallKind kind, void* code, void* reference, std::span<const CallGroup> mix,
                          volatile std::uint64_t& current_size);

}  // namespace prof::calls
