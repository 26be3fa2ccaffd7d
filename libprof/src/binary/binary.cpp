#include "binary/binary.hpp"

#include <elf.h>
#include <sys/auxv.h>

#include <algorithm>

namespace prof::binary {
namespace {

bool has_dwarf(const ElfFile& file) {
    return file.section(".debug_info") != nullptr || file.section(".zdebug_info") != nullptr;
}

}  // namespace

std::unique_ptr<Binary> Binary::load(std::shared_ptr<const Image> image, const DebugSearch& search,
                                     Aliases aliases) {
    auto file = ElfFile::open(std::move(image));
    if (!file) return nullptr;
    std::unique_ptr<Binary> binary(new Binary(std::move(file), search, aliases));
    return binary->file_->image()->unchanged() ? std::move(binary) : nullptr;
}

Binary::Binary(std::unique_ptr<ElfFile> file, const DebugSearch& search, Aliases aliases)
    : file_(std::move(file)),
      debug_file_(has_dwarf(*file_) && file_->section(".symtab") ? nullptr : find_debug_file(*file_, search)),
      symbols_(aliases),
      call_frames_(*file_, debug_file_.get()) {
    if (!(debug_file_ && symbols_.add_section(*debug_file_, ".symtab")) &&
        !symbols_.add_section(*file_, ".symtab")) {
        symbols_.add_section(*file_, ".dynsym");
        mini_debug_file_ = unpack_mini_debug_info(*file_);
        stripped_ = !(mini_debug_file_ && symbols_.add_section(*mini_debug_file_, ".symtab"));
    }
    symbols_.sort();
    got_slots_ = read_got_slots(*file_, symbols_);
    add_plt_stubs(*file_, got_slots_, symbols_);
    symbols_.sort();
}

std::shared_ptr<const Image> Binary::dwarf_image() const {
    if (has_dwarf(*file_)) return file_->image();
    return debug_file_ && has_dwarf(*debug_file_) ? debug_file_->image() : nullptr;
}

std::uint32_t Binary::code_checksum() const {
    std::uint32_t checksum = 0;
    for (const Segment& segment : file_->segments()) {
        if (segment.executable)
            checksum = file_->image()->checksum(segment.offset, segment.file_size, checksum);
    }
    return checksum;
}

std::optional<std::uint64_t> Binary::address_of_offset(std::uint64_t offset) const noexcept {
    for (const Segment& segment : file_->segments()) {
        if (offset - segment.offset < segment.file_size) return offset - segment.offset + segment.address;
    }
    return std::nullopt;
}

std::vector<std::uint8_t> Binary::read_code(std::uint64_t address, std::uint64_t size) const {
    for (const Segment& segment : file_->segments()) {
        const std::uint64_t into = address - segment.address;
        if (into >= segment.file_size) continue;
        auto code = file_->image()->read(segment.offset + into, std::min(size, segment.file_size - into));
        if (file_->image()->unchanged()) return code;
    }
    return {};
}

std::optional<Symbol> Binary::function(std::uint64_t address) {
    if (const Symbol* found = symbol(address)) return *found;
    return call_frames_.function(address);
}

std::shared_ptr<const Image> own_vdso() {
    const auto* start = reinterpret_cast<const std::uint8_t*>(getauxval(AT_SYSINFO_EHDR));
    if (start == nullptr) return nullptr;
    const auto header = base::load<Elf64_Ehdr>(start);
    return Image::from_memory({start, start + header.e_shoff + header.e_shnum * header.e_shentsize});
}

}  // namespace prof::binary
