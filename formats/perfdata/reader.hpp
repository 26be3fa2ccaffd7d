#pragma once

#include <prof/import.hpp>

#include <span>
#include <string>
#include <vector>

#include "input.hpp"

// Linux perf's file format: docs/perf-data.md.
namespace prof::formats::perfdata {

bool is_perf_data(base::Bytes start) noexcept;

/// `perf record --threads` and `--kcore` write a folder. Gives its main file, then those that hold only
/// records; nothing for any other path.
std::vector<std::string> files_of_folder(const std::string& path);

Profile read(Input& input, std::span<Input> further, SampleSink& sink, const ImportOptions& options);

}  // namespace prof::formats::perfdata
