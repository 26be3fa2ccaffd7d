#pragma once

#include <prof/events.hpp>

#include <optional>
#include <string_view>
#include <vector>

#include "events/sysfs.hpp"

// What stands between the slashes of `pmu/term=value,.../`. These throw Mistake.
namespace prof::events {

/// Decimal, or hex after 0x.
std::optional<std::uint64_t> parse_value(std::string_view text);

/// The event that the terms describe, on each of the PMUs. Its name is empty unless name= is among them.
Event event_from_terms(const std::vector<Pmu>& pmus, std::string_view terms);

/// Applies the terms that any event takes: name, period, freq, config, config1 and config2.
void apply_common_terms(Event& event, std::string_view terms);

}  // namespace prof::events
