#pragma once

#include <fmt/core.h>
#include <prof/analysis.hpp>

#include "base/percent.hpp"
#include "report/layout.hpp"

namespace prof::cli {

/// Adds a cost's share of an event to a column.
inline void add_share(TextColumn& column, const Cost& cost, const EventSummary& event) {
    const double share = base::percent(cost.period, event.unfiltered.period);
    column.cells.push_back(fmt::format("{:.2f}%", share));
    column.inks.push_back(cost.samples == 0 ? Ink::faint : heat(share));
}

inline void add_blank(TextColumn& column) {
    column.cells.emplace_back();
    column.inks.push_back(Ink::plain);
}

}  // namespace prof::cli
