#pragma once

#include <prof/export.h>
#include <prof/analysis.hpp>

#include <iosfwd>

namespace prof::formats {

/// pprof's gzipped protocol buffer, with every selected event. Samples are labelled with `comm`, and with
/// `pid` and `tid` if the summary was made with the key tid.
PROF_API void write_pprof(std::ostream& out, const Summary& summary, Inlines inlines = Inlines::show);

}  // namespace prof::formats
