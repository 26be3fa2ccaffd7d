#pragma once

#include <prof/error.hpp>
#include <prof/events.hpp>

#include <string_view>
#include <vector>

namespace prof::events {

/// parse_events(), but with `skipped` an event that cannot be understood adds its error there, and the others
/// are kept. Unbalanced braces or slashes still throw.
std::vector<Event> parse(std::string_view text, std::vector<Error>* skipped);

}  // namespace prof::events
