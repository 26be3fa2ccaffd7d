#include "input.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <prof/error.hpp>
#include <prof/formats/read.hpp>

#include <algorithm>
#include <cstdlib>

#include "base/file.hpp"
#include "terminal.hpp"

namespace prof::cli {
namespace {

Profile read_showing(const std::string& what, const std::string& path, SampleSink& sink,
                     const ImportOptions& import, StatusLine& status) {
    const auto show = [&](std::uint64_t done, std::uint64_t total) {
        status.show(
            total == 0 ? fmt::format("Reading {}: {}", what, format_bytes(done))
                       : fmt::format("Reading {}: {}% of {}", what, done * 100 / total, format_bytes(total)));
    };
    return formats::read_profile(path, sink, {.import = import, .progress = show});
}

void check_events(const Summary& summary) {
    const auto& events = summary.profile.events;
    for (const std::string& name : summary.filter.events) {
        if (std::any_of(events.begin(), events.end(),
                        [&](const auto& event) { return is_named(event, name); })) {
            continue;
        }
        std::string known;
        for (const SampledEvent& event : events) known += (known.empty() ? "" : ", ") + event.name;
        throw Error(ErrorCode::unknown_event, fmt::format("the event '{}' was not recorded", name),
                    fmt::format("Choose among: {}.", known));
    }
}

}  // namespace

std::vector<std::string> input_paths(const Arguments& arguments) {
    std::vector<std::string> paths = arguments.all("input");
    if (std::count(paths.begin(), paths.end(), "-") > 1)
        throw UsageError("standard input can be read only once");
    if (!paths.empty()) return paths;
    for (const char* name : {"prof.data", "perf.data"}) {
        if (access(name, F_OK) == 0) return {name};
    }
    throw Error(ErrorCode::not_found, "there is neither prof.data nor perf.data in this folder",
                "Make one with 'prof record -- COMMAND', or name a file with -i.");
}

std::string input_path(const Arguments& arguments) {
    const std::vector<std::string> paths = input_paths(arguments);
    if (paths.size() > 1)
        throw UsageError("this subcommand reads one input, but -i (--input) was given more than once");
    return paths.front();
}

ImportOptions import_options(const Arguments& arguments, bool lines) {
    ImportOptions options{.lines = lines};
    if (const auto symfs = arguments.text("symfs")) {
        if (!base::open_for_reading(*symfs, O_PATH | O_DIRECTORY)) {
            throw base::system_error(fmt::format("cannot use '{}' for --symfs", *symfs), errno,
                                     "Name a folder that holds the binaries under their recorded paths.");
        }
        options.search.symfs = *symfs;
    }
    if (const char* home = std::getenv("HOME")) options.search.build_id_cache = std::string(home) + "/.debug";
    return options;
}

Profile read_input(const std::string& path, SampleSink& sink, const ImportOptions& import) {
    StatusLine status;
    return read_showing(path, path, sink, import, status);
}

Summary summarize_inputs(std::span<const std::string> paths, const SummaryOptions& options,
                         const ImportOptions& import) {
    Summarizer summarizer(options);
    StatusLine status;
    for (std::size_t at = 0; at < paths.size(); ++at) {
        const std::string& path = paths[at];
        const bool several = paths.size() > 1;
        const std::string what = several ? fmt::format("{} of {}, {}", at + 1, paths.size(), path) : path;
        Profile profile = read_showing(what, path, summarizer, import, status);
        if (several && !profile.complete) profile.notes.push_back(fmt::format("'{}' is incomplete.", path));
        summarizer.end_input(std::move(profile));
    }
    Summary summary = summarizer.finish();
    check_events(summary);
    return summary;
}

void print_warnings(std::span<const Warning> warnings, std::string_view subject) {
    for (const Warning& warning : warnings) {
        notify(
            fmt::format("{}{}{}\n{}", subject, subject.empty() ? "" : ": ", warning.cause, warning.remedy));
    }
}

void print_data_warnings(const Summary& summary) {
    std::vector<Warning> all = warnings(summary);
    if (!summary.sums.empty())
        std::erase_if(all, [](const Warning& warning) { return warning.kind == Warning::Kind::few_samples; });
    print_warnings(all);
}

}  // namespace prof::cli
