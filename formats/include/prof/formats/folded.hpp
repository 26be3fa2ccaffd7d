#pragma once

#include <prof/export.h>
#include <prof/analysis.hpp>

#include <iosfwd>

namespace prof::formats {

/// A line "comm;root;...;leaf PERIOD" for each distinct stack of one event, as flame graph tools read them.
PROF_API void write_folded(std::ostream& out, const Summary& summary, EventId event,
                           Inlines inlines = Inlines::show);

}  // namespace prof::formats
