#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "binary/call_frames.hpp"
#include "binary/debug_files.hpp"
#include "binary/elf_file.hpp"
#include "binary/plt.hpp"
#include "binary/symbol_table.hpp"

namespace prof::binary {

/// An executable or library with its symbols and unwind tables. For one thread at a time.
class Binary {
public:
    /// Reads the symbols and unwind tables, so that the file may be overwritten afterwards. Null if the image
    /// is not ELF, or already was overwritten.
    static std::unique_ptr<Binary> load(std::shared_ptr<const Image> image, const DebugSearch& search,
                                        Aliases aliases = Aliases::readable);

    const ElfFile& file() const noexcept { return *file_; }
    /// The image that holds the DWARF; null if none does.
    std::shared_ptr<const Image> dwarf_image() const;
    bool stripped() const noexcept { return stripped_; }
    /// Tells builds apart where there is no build id.
    std::uint32_t code_checksum() const;

    std::optional<std::uint64_t> address_of_offset(std::uint64_t offset) const noexcept;
    /// Fewer bytes at a segment's end; none once the file was overwritten.
    std::vector<std::uint8_t> read_code(std::uint64_t address, std::uint64_t size) const;

    const Symbol* symbol(std::uint64_t address) const noexcept { return symbols_.find(address); }
    /// The symbol, else the nameless bounds that the unwind table gives.
    std::optional<Symbol> function(std::uint64_t address);
    const GotSlots& got_slots() const noexcept { return got_slots_; }
    CallFrames& call_frames() noexcept { return call_frames_; }

private:
    Binary(std::unique_ptr<ElfFile> file, const DebugSearch& search, Aliases aliases);

    std::unique_ptr<ElfFile> file_;
    std::unique_ptr<ElfFile> debug_file_;
    std::unique_ptr<ElfFile> mini_debug_file_;
    SymbolTable symbols_;
    GotSlots got_slots_;
    CallFrames call_frames_;
    bool stripped_ = false;
};

/// A copy of the vDSO that this kernel maps into 64-bit processes.
std::shared_ptr<const Image> own_vdso();

}  // namespace prof::binary
