#pragma once

#include <prof/analysis.hpp>
#include <prof/import.hpp>

#include <span>
#include <string>
#include <vector>

#include "arguments.hpp"

// What the subcommands that read profiles have in common.
namespace prof::cli {

inline constexpr Option input_option{
    "input", 'i', "FILE",
    "A recording or a perf.data; - is standard input. Default: prof.data, else perf.data."};
inline constexpr Option symfs_option{"symfs", 0, "DIR",
                                     "Look for binaries under this folder, as if it were the root."};

/// Each --input, or else the default. Throws if there is no default.
std::vector<std::string> input_paths(const Arguments& arguments);
/// For a subcommand that takes just one.
std::string input_path(const Arguments& arguments);

/// Looks for binaries under --symfs and in perf's cache. `lines` is slow: ask only if the output shows lines
/// or inlined functions.
ImportOptions import_options(const Arguments& arguments, bool lines);

/// Reads one input, showing progress.
Profile read_input(const std::string& path, SampleSink& sink, const ImportOptions& import);
/// Reads and merges the inputs, showing progress. Throws if an event that the filter names is not there.
Summary summarize_inputs(std::span<const std::string> paths, const SummaryOptions& options,
                         const ImportOptions& import);

/// On stderr, with `subject` before each if it is not empty.
void print_warnings(std::span<const Warning> warnings, std::string_view subject = {});
/// For a subcommand that passes samples on, and draws no conclusion from their number.
void print_data_warnings(const Summary& summary);

}  // namespace prof::cli
