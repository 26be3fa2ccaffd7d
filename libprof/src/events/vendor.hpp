#pragma once

#include <prof/events.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The names in CPU vendors' manuals, through libpfm4, which is loaded on first use.
namespace prof::events {

bool has_vendor_library();

/// Empty if libpfm4 is missing or has no such name. Throws Mistake for a known name that is misused.
std::optional<Event> vendor_event(std::string_view name);

std::vector<EventName> vendor_names();

}  // namespace prof::events
