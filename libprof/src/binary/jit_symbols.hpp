#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf_file.hpp"

namespace prof::binary {

/// The names that a JIT compiler appends to its /tmp/perf-PID.map, as "START SIZE NAME" lines. Later lines
/// win.
class JitSymbols {
public:
    struct Entry {
        std::uint64_t address = 0;
        std::uint64_t size = 0;
        std::string name;
    };

    /// Reads what was appended since the last call; `last` also takes a line that lacks its newline. True if
    /// a new line renamed an address.
    bool read_more(const Image& file, bool last);
    /// The number of the entry that holds the address.
    std::optional<std::uint32_t> find(std::uint64_t address) const;
    const Entry& operator[](std::uint32_t number) const noexcept { return entries_[number]; }

private:
    struct Piece {
        std::uint64_t end;
        std::uint32_t entry;
    };
    bool add_line(std::string_view line);

    std::uint64_t offset_ = 0;
    std::vector<Entry> entries_;
    std::map<std::uint64_t, Piece> pieces_;  ///< What is left of the entries, by start; none overlap.
};

}  // namespace prof::binary
