#pragma once

#include <prof/export.h>
#include <prof/events.hpp>

#include <optional>
#include <span>
#include <string>

namespace prof {

/// A figure derived from counts, named as perf names it: 1.5 "insn per cycle", 2.1% "of all branches".
struct Metric {
    double value = 0;
    std::string unit;
    bool percent = false;
    int decimals = 3;  ///< As many as are usually shown.
};

/// What best explains the count of `events[which]`, given every event's value; those that were not counted
/// are empty. Ratios are only formed between events that count at the same levels and on the same core types.
PROF_API std::optional<Metric> derive_metric(std::span<const Event> events,
                                             std::span<const std::optional<double>> values, std::size_t which,
                                             double elapsed_ns);

}  // namespace prof
