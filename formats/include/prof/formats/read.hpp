#pragma once

#include <prof/export.h>
#include <prof/import.hpp>

#include <cstdint>
#include <functional>
#include <string>

namespace prof::formats {

struct ReadOptions {
    /// For a perf.data. With `lines`, a killed recording also gets its pending lines from binaries on disk.
    ImportOptions import;
    /// Called now and then with the bytes read and the input's size, which is 0 for a pipe. May be empty.
    std::function<void(std::uint64_t done, std::uint64_t total)> progress;
};

/// Reads a prof recording or a perf.data, told apart by content; "-" is standard input.
PROF_API Profile read_profile(const std::string& path, SampleSink& sink, const ReadOptions& options = {});

}  // namespace prof::formats
