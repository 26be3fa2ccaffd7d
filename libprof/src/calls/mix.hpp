#pragma once

#include <prof/calls.hpp>

#include <cstdint>
#include <vector>

namespace prof::calls {

struct MixedCall {
    std::uint64_t size = 0;
    std::uint64_t reach = 0;  ///< Where a search or comparison ends; at most the size.
    /// Each address modulo 64.
    std::uint32_t first_offset = 0;
    std::uint32_t second_offset = 0;
};

/// Calls that are timed together. Their mean time, times the weight, is their part of the whole mix's mean.
struct CallGroup {
    std::vector<MixedCall> calls;
    double weight = 0;
};

/// A longer call is replayed at this size, and its time is scaled up.
inline constexpr std::uint64_t largest_replayed_size = 64 << 20;

/// Draws calls in the recorded proportions, in a random but repeatable order. All sizes up to 4,096 make one
/// group. Each range above makes its own, since a few large calls can cost more than all the small ones.
std::vector<CallGroup> draw_mix(const FunctionCalls& function);

}  // namespace prof::calls
