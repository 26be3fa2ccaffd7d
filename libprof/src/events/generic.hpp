#pragma once

#include <prof/events.hpp>

#include <optional>
#include <string_view>
#include <vector>

// The names that are the same on every machine.
namespace prof::events {

inline constexpr std::string_view modifier_letters = "ukhGHIpPSDWe";

/// A hardware, cache, software, tool or raw (rNNN) event, in any letter case, not yet tied to a PMU.
std::optional<Event> generic_event(std::string_view name);

std::vector<EventName> generic_names(EventKind kind);

}  // namespace prof::events
