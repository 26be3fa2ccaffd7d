#pragma once

#include <prof/annotate.hpp>

#include <algorithm>
#include <functional>

namespace prof::annotation {

inline bool has_samples(const EventCosts& costs) {
    return std::ranges::any_of(costs, [](const Cost& cost) { return cost.samples > 0; });
}

/// By the first event, then by the next.
inline bool is_hotter(const EventCosts& left, const EventCosts& right) {
    return std::ranges::lexicographical_compare(right, left, {}, &Cost::period, &Cost::period);
}

}  // namespace prof::annotation
