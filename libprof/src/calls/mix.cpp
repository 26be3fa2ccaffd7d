#include "calls/mix.hpp"

#include <algorithm>
#include <random>

#include "calls/layout.h"

namespace prof::calls {
namespace {

// More than a branch predictor can learn by heart.
constexpr std::uint64_t small_calls = 16384;
constexpr std::uint64_t bytes_per_large_group = 8 << 20;
constexpr std::uint64_t most_large_calls = 256;

using Random = std::mt19937_64;

std::uint32_t draw_offset(std::uint32_t alignment, Random& random) {
    if (alignment == 0 || alignment >= 64) return 0;
    return (2 * static_cast<std::uint32_t>(random()) + 1) * alignment % 64;
}

MixedCall draw_call(const CallsOfRange& range, std::uint64_t size, Random& random) {
    MixedCall call{size, size};
    if (std::generate_canonical<double, 53>(random) < range.early_share) {
        // The ends are spread around their mean, or every one of them would be predicted.
        const double end = range.early_bytes * (0.5 + std::generate_canonical<double, 53>(random)) + 0.5;
        call.reach = static_cast<std::uint64_t>(std::min(end, static_cast<double>(size - (size != 0))));
    }
    std::uint64_t pick = random() % range.calls;
    for (const CallsOfAlignment& alignment : range.alignments) {
        call.first_offset = draw_offset(alignment.first, random);
        call.second_offset = draw_offset(alignment.second, random);
        if (pick < alignment.calls) break;
        pick -= alignment.calls;
    }
    return call;
}

// Evenly spaced picks from the sorted sizes: exact proportions, to within one call.
CallGroup draw_small(const FunctionCalls& function, Random& random) {
    double recorded = 0;
    for (const CallsOfSize& size : function.sizes) recorded += static_cast<double>(size.calls);
    CallGroup group{.weight = recorded / static_cast<double>(function.calls)};
    double passed = 0;
    for (const CallsOfSize& size : function.sizes) {
        const auto range = std::find_if(function.ranges.begin(), function.ranges.end(),
                                        [&](const CallsOfRange& some) { return size.size <= some.most; });
        if (range == function.ranges.end() || range->calls == 0 || size.calls == 0) continue;
        passed += static_cast<double>(size.calls);
        while (static_cast<double>(group.calls.size()) + 0.5 < passed / recorded * small_calls) {
            group.calls.push_back(draw_call(*range, size.size, random));
        }
    }
    std::shuffle(group.calls.begin(), group.calls.end(), random);
    return group;
}

CallGroup draw_large(const FunctionCalls& function, const CallsOfRange& range, Random& random) {
    const std::uint64_t mean = std::max(range.least, range.bytes / range.calls);
    const std::uint64_t size = std::min(mean, largest_replayed_size);
    CallGroup group{.weight = static_cast<double>(range.calls) / static_cast<double>(function.calls)};
    // A search that ends early costs the same however far it was allowed to go.
    if (range.early_share < 1) group.weight *= static_cast<double>(mean) / static_cast<double>(size);
    group.calls.resize(std::clamp<std::uint64_t>(bytes_per_large_group / size, 1, most_large_calls));
    for (MixedCall& call : group.calls) call = draw_call(range, size, random);
    return group;
}

}  // namespace

std::vector<CallGroup> draw_mix(const FunctionCalls& function) {
    Random random(1);
    std::vector<CallGroup> groups;
    if (CallGroup small = draw_small(function, random); !small.calls.empty())
        groups.push_back(std::move(small));
    for (CallsOfRange range : function.ranges) {
        if (range.least <= CALLS_EXACT_SIZE || range.calls == 0) continue;
        // Only a search that is sure to end early can be given more than all memory.
        if (range.least >> CALLS_REAL_SIZE_BITS != 0) range.early_share = 1;
        groups.push_back(draw_large(function, range, random));
    }
    return groups;
}

}  // namespace prof::calls
