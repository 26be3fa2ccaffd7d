#pragma once

#include <cstdint>
#include <string>

namespace prof::cli::script {

/// A perf_mem_data_src in the words of perf script: "|OP LOAD|LVL L1 or L1 hit|SNP None|...".
std::string describe_data_source(std::uint64_t value);

}  // namespace prof::cli::script
