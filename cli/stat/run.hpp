#pragma once

#include <prof/counters.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "interrupts.hpp"
#include "stat/settings.hpp"

namespace prof::cli::stat {

struct Row {
    std::optional<CounterPlace> place;  ///< Empty for the total.
    std::vector<Count> counts;          ///< One per event.
};

/// The counts of one run, or of one interval.
struct Measurement {
    std::vector<Event> events;
    std::vector<Row> rows;
    std::vector<std::string> notes;
    double elapsed_ns = 0;
    double ended_at_ns = 0;           ///< Since counting began.
    std::optional<CommandExit> exit;  ///< Of the command, once it has ended.
    bool cut_short = false;           ///< We ended the command, for --timeout or --interval-count.
};

using IntervalHandler = std::function<void(const Measurement&)>;

/// Counts once: until the command ends or, without one, until the target does or a signal arrives. With -I,
/// the result is the last interval, which has been passed to the handler like the others.
Measurement run_once(const Settings& settings, const std::vector<std::string>& command,
                     Interrupts& interrupts, const IntervalHandler& on_interval);

}  // namespace prof::cli::stat
