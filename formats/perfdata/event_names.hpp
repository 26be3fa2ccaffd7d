#pragma once

#include <string>

#include "base/cursor.hpp"

namespace prof::formats::perfdata {

/// The name that perf shows for an event that its file does not name. `attributes` is a perf_event_attr.
std::string made_up_name(base::Bytes attributes);

}  // namespace prof::formats::perfdata
