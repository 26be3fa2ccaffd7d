#pragma once

#include <prof/annotate.hpp>

#include <span>

#include "arguments.hpp"

// What `annotate` shares with the annotated view of `report`'s HTML page.
namespace prof::cli {

inline constexpr Option source_dir_option{
    "source-dir", 0, "DIR",
    "Look for source files here first, under any tail of their recorded paths. Repeatable."};
inline constexpr Option prefix_map_option{
    "prefix-map", 0, "OLD=NEW", "Look for the source files of the recorded folder OLD in NEW. Repeatable."};
inline constexpr Option no_code_option{"no-code", 0, "",
                                       "Leave source text and assembly out of an HTML page."};

/// From --source-dir and --prefix-map.
AnnotateOptions source_options(const Arguments& arguments);

/// Annotates functions, first taking the code that the summary lacks from binaries on disk.
Annotation annotate_with_code(Summary& summary, std::span<const FunctionId> functions,
                              const AnnotateOptions& options, const Arguments& arguments);

/// The functions that a report's page annotates: the hottest, within a bound on the page's size.
Annotation annotate_for_report(Summary& summary, const Arguments& arguments);

}  // namespace prof::cli
