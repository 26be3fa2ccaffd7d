#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "binary/elf_file.hpp"
#include "binary/symbol_table.hpp"

namespace prof::binary {

/// The function whose address the loader puts in each slot of the global offset table.
using GotSlots = std::unordered_map<std::uint64_t, std::string_view>;

GotSlots read_got_slots(const ElfFile& file, const SymbolTable& symbols);

/// Adds "f@plt" for each stub. It reads which slot the stub jumps through, since every linker lays them out
/// differently.
void add_plt_stubs(const ElfFile& file, const GotSlots& slots, SymbolTable& symbols);

}  // namespace prof::binary
