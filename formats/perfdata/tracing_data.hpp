#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "base/cursor.hpp"

namespace prof::formats::perfdata {

struct Tracepoint {
    std::string name;  ///< "sched:sched_switch"
    std::string format;
};

/// The tracepoints, by id, in the copy of tracefs that perf saves. Its layout is that of trace-cmd.dat(5).
std::unordered_map<std::uint64_t, Tracepoint> parse_tracing_data(base::Bytes bytes);

}  // namespace prof::formats::perfdata
