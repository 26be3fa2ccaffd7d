#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf_file.hpp"

namespace prof::binary {

struct Symbol {
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::string_view name;

    bool holds(std::uint64_t wanted) const noexcept { return wanted - address < size; }
};

/// Which of several names for one address is shown.
enum class Aliases {
    readable,  ///< "free"
    as_perf,   ///< "cfree@GLIBC_2.2.5", so that a perf.data reads the same in both tools.
};

/// The function symbols of a binary. Names point into the files that were added.
class SymbolTable {
public:
    explicit SymbolTable(Aliases aliases) : aliases_(aliases) {}

    /// Adds a .symtab or .dynsym; false if the file has none of that name.
    bool add_section(const ElfFile& file, std::string_view name);
    void add_stub(std::uint64_t address, std::uint64_t size, std::string name);
    /// Must follow additions, before find().
    void sort();
    /// Null if no symbol holds the address.
    const Symbol* find(std::uint64_t address) const noexcept;

private:
    struct Entry {
        Symbol symbol;
        std::uint8_t binding = 0;
        bool sized =
            true;  ///< If not, `size` reaches to the section's end until sort() finds the next symbol.
    };
    bool preferred(const Entry& one, const Entry& other) const;

    Aliases aliases_;
    std::vector<Entry> entries_;
    std::deque<std::string> stub_names_;
};

}  // namespace prof::binary
