#pragma once

#include <prof/calls.hpp>

#include <span>
#include <string>

#include "calls/layout.h"

namespace prof::calls {

using Blocks = std::span<const CallBlock* const>;

/// Sums a function's sizes, alignments and timings over the blocks.
FunctionCalls tally(const std::string& name, Blocks blocks, double ticks_per_ns);

template <class Counted>
bool has_more_calls(const Counted& left, const Counted& right) noexcept {
    return left.calls > right.calls;
}

}  // namespace prof::calls
