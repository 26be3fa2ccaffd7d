#pragma once

#include <prof/symbolize.hpp>

#include <cstdint>
#include <memory>
#include <string>

#include "binary/binary.hpp"

namespace prof::symbolize {

/// What is known of the file that was mapped. The build id decides if there is one; else the rest does.
struct Wanted {
    std::string path;
    std::string build_id;
    std::uint64_t inode = 0;
    std::uint64_t generation = 0;
    std::int64_t mapped_at_unix_ns = 0;  ///< A file that changed after this is another build.
    bool from_this_machine = false;      ///< Lets the path alone vouch for the file, where nothing else can.
};

struct Located {
    std::shared_ptr<const binary::Image> image;  ///< Null if not found, for the reason in `failure`.
    binary::DebugSearch debug_search;
    std::string build_id;
    Symbols failure = Symbols::missing;
};

/// Finds a file of a running process, though it be deleted or in another mount namespace. It is mapped at
/// [start, end).
Located locate_mapped(const Wanted& wanted, int pid, std::uint64_t start, std::uint64_t end);
/// Finds a file of an earlier recording.
Located locate_recorded(const Wanted& wanted, const BinarySearch& search);

bool is_this_machine(const Origin& origin);

/// Whether two build ids are one. Older perf pads a short id with zeros.
bool same_build_id(std::string_view one, std::string_view other);

}  // namespace prof::symbolize
