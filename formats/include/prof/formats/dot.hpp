#pragma once

#include <prof/export.h>
#include <prof/analysis.hpp>

#include <iosfwd>

namespace prof::formats {

struct DotOptions {
    Inlines inlines = Inlines::show;
    bool full_names = false;     ///< Leave template arguments unfolded.
    double least_percent = 0.5;  ///< Of a function's total.
    std::size_t most_functions = 80;
    bool caption = true;  ///< Say above the graph what it shows, with the summary's warnings.
};

/// One event's call graph, for Graphviz. A node's name and `id` are "f" and the index of its FunctionId.
/// Empty for none<EventId>.
PROF_API void write_dot(std::ostream& out, const Summary& summary, EventId event,
                        const DotOptions& options = {});

}  // namespace prof::formats
