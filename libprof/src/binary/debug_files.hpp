#pragma once

#include <memory>
#include <string>

#include "binary/elf_file.hpp"

namespace prof::binary {

/// Where a binary's separate debug file may be.
struct DebugSearch {
    std::string path;            ///< The binary's own, as the profiled process saw it.
    std::string root;            ///< What that process saw as "/"; empty if the same as ours.
    std::string build_id_cache;  ///< perf's; may be empty.
};

/// "ab/cdef…", under which folders of build ids keep a file.
std::string build_id_path(const std::string& build_id);

/// The debug file of this very build, by build id or .gnu_debuglink; null if there is none.
std::unique_ptr<ElfFile> find_debug_file(const ElfFile& binary, const DebugSearch& search);

/// The symbols-only ELF file packed in .gnu_debugdata (MiniDebugInfo); null if there is none.
std::unique_ptr<ElfFile> unpack_mini_debug_info(const ElfFile& binary);

}  // namespace prof::binary
