#pragma once

#include <prof/export.h>
#include <prof/analysis.hpp>

#include <iosfwd>

namespace prof::formats {

struct FirefoxOptions {
    Inlines inlines = Inlines::show;
    bool gzip = false;
};

/// The Firefox Profiler's processed format, with a track for each thread and event. Throws if the summary was
/// made without SummaryOptions::keep_samples.
PROF_API void write_firefox(std::ostream& out, const Summary& summary, const FirefoxOptions& options = {});

}  // namespace prof::formats
