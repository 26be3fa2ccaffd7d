#include "binary/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <atomic>

namespace prof::binary {
namespace {

constexpr std::uint32_t zstd_compression = 2;  // ELFCOMPRESS_ZSTD, which this elf.h may lack.
constexpr std::uint64_t largest_section = std::uint64_t{8} << 30;
// Smaller files are read, since a mapped file that is truncated raises SIGBUS. For larger ones the memory
// saved is worth that small window.
constexpr std::int64_t smallest_mapped_file = 32 << 20;

std::atomic<bool> out_of_descriptors = false;

}  // namespace

bool Image::ran_out_of_descriptors() noexcept {
    return out_of_descriptors;
}

std::shared_ptr<const Image> Image::open(const std::string& path) {
    auto image = std::make_shared<Image>();
    // Paths come from recordings: merely opening a device or a pipe can act on it.
    if (stat(path.c_str(), &image->status_) != 0) return nullptr;
    errno = ENOEXEC;
    if (!S_ISREG(image->status_.st_mode)) return nullptr;
    image->file_ = base::open_for_reading(path, O_NONBLOCK);
    if (!image->file_ && errno == EMFILE) out_of_descriptors = true;
    return image->file_ && fstat(image->fd(), &image->status_) == 0 ? image : nullptr;
}

std::shared_ptr<const Image> Image::from_memory(std::vector<std::uint8_t> bytes) {
    auto image = std::make_shared<Image>();
    image->status_.st_size = static_cast<off_t>(bytes.size());
    image->memory_ = std::move(bytes);
    return image;
}

bool Image::unchanged() const noexcept {
    struct stat now {};
    return !file_ ||
           (fstat(fd(), &now) == 0 && now.st_size == status_.st_size &&
            now.st_mtim.tv_sec == status_.st_mtim.tv_sec && now.st_mtim.tv_nsec == status_.st_mtim.tv_nsec);
}

std::vector<std::uint8_t> Image::read(std::uint64_t offset, std::uint64_t size) const {
    const auto total = static_cast<std::uint64_t>(status_.st_size);
    if (offset >= total) return {};
    std::vector<std::uint8_t> bytes(std::min(size, total - offset));
    if (!file_) {
        std::copy_n(memory_.data() + offset, bytes.size(), bytes.data());
        return bytes;
    }
    std::size_t done = 0;
    while (done < bytes.size()) {
        const ssize_t got = pread(fd(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
        if (got <= 0) break;
        done += static_cast<std::size_t>(got);
    }
    bytes.resize(done);
    return bytes;
}

std::uint32_t Image::checksum(std::uint64_t offset, std::uint64_t size, std::uint32_t so_far) const {
    while (size > 0) {
        const auto piece = read(offset, std::min<std::uint64_t>(size, 1 << 20));
        if (piece.empty()) break;
        so_far = static_cast<std::uint32_t>(crc32_z(so_far, piece.data(), piece.size()));
        offset += piece.size();
        size -= piece.size();
    }
    return so_far;
}

ElfFile::ElfFile(std::shared_ptr<const Image> image, Elf* elf) : image_(std::move(image)), elf_(elf) {}

ElfFile::~ElfFile() {
    elf_end(elf_);
}

std::unique_ptr<ElfFile> ElfFile::open(std::shared_ptr<const Image> image) {
    return open(std::move(image), false);
}

std::unique_ptr<ElfFile> ElfFile::open(std::shared_ptr<const Image> image, bool mapped) {
    static const unsigned version = elf_version(EV_CURRENT);
    if (!image || version == EV_NONE) return nullptr;
    // libelf writes to the section headers of an image in memory, so each handle gets a copy, or the only
    // one.
    if (!image->file_ && image.use_count() > 1) image = Image::from_memory(image->memory_);
    auto* memory = reinterpret_cast<char*>(const_cast<std::uint8_t*>(image->memory_.data()));
    Elf* elf = image->file_ ? elf_begin(image->fd(), mapped ? ELF_C_READ_MMAP : ELF_C_READ, nullptr)
                            : elf_memory(memory, image->memory_.size());
    std::unique_ptr<ElfFile> file(new ElfFile(std::move(image), elf));
    if (elf_kind(elf) != ELF_K_ELF) return nullptr;
    file->mapped_ = mapped;
    file->read_headers();
    return file;
}

std::unique_ptr<ElfFile> ElfFile::open_for_dwarf(const std::shared_ptr<const Image>& image) {
    if (!image || !image->unchanged()) return nullptr;
    auto file = open(image, image->status().st_size >= smallest_mapped_file);
    if (auto plain = file ? file->without_zstd_sections() : nullptr) return open(std::move(plain), false);
    return file;
}

void ElfFile::read_headers() {
    GElf_Ehdr header;
    if (gelf_getehdr(elf_, &header) == nullptr) return;
    entry_ = header.e_entry;
    if (gelf_getclass(elf_) == ELFCLASS64 && header.e_machine == EM_X86_64) machine_ = Machine::x86_64;
    if (gelf_getclass(elf_) == ELFCLASS64 && header.e_machine == EM_AARCH64) machine_ = Machine::aarch64;

    GElf_Phdr segment;
    for (int number = 0; gelf_getphdr(elf_, number, &segment) != nullptr; ++number) {
        if (segment.p_type != PT_LOAD) continue;
        segments_.push_back(
            {segment.p_offset, segment.p_vaddr, segment.p_filesz, (segment.p_flags & PF_X) != 0});
    }
    std::size_t names = 0;
    elf_getshdrstrndx(elf_, &names);
    sections_.emplace_back();
    for (Elf_Scn* handle = elf_nextscn(elf_, nullptr); handle != nullptr;
         handle = elf_nextscn(elf_, handle)) {
        GElf_Shdr section{};
        gelf_getshdr(handle, &section);
        const char* name = elf_strptr(elf_, names, section.sh_name);
        sections_.push_back({name != nullptr ? name : "", section.sh_type, section.sh_flags, section.sh_addr,
                             section.sh_size, section.sh_link, handle});
    }
    const void* id = nullptr;
    if (const ssize_t size = dwelf_elf_gnu_build_id(elf_, &id); size > 0) {
        build_id_ = base::to_hex({static_cast<const std::uint8_t*>(id), static_cast<std::size_t>(size)});
    }
}

const Section* ElfFile::section(std::string_view name) const noexcept {
    for (const Section& section : sections_) {
        if (section.name == name && section.type != SHT_NOBITS) return &section;
    }
    return nullptr;
}

base::Bytes ElfFile::contents(const Section& section) const {
    const Elf_Data* data = elf_rawdata(section.handle, nullptr);
    if (data == nullptr || data->d_buf == nullptr) return {};
    return {static_cast<const std::uint8_t*>(data->d_buf), data->d_size};
}

// libelf 0.188 inflates only zlib. This copies the file, appends each zstd section expanded and points its
// header there. Null if there is no such section.
std::shared_ptr<const Image> ElfFile::without_zstd_sections() const {
    const Elf64_Ehdr* header = elf64_getehdr(elf_);
    std::vector<std::uint8_t> copy;
    for (std::size_t number = 1; header != nullptr && number < sections_.size(); ++number) {
        if ((sections_[number].flags & SHF_COMPRESSED) == 0) continue;
        const base::Bytes packed = contents(sections_[number]);
        if (packed.size() < sizeof(Elf64_Chdr)) continue;
        const auto compression = base::load<Elf64_Chdr>(packed.data());
        if (compression.ch_type != zstd_compression || compression.ch_size > largest_section) continue;
        if (copy.empty()) copy = image_->read(0, UINT64_MAX);
        const std::uint64_t header_at = header->e_shoff + number * sizeof(Elf64_Shdr);
        if (header_at > copy.size() || copy.size() - header_at < sizeof(Elf64_Shdr)) return nullptr;

        auto section = base::load<Elf64_Shdr>(&copy[header_at]);
        section.sh_flags &= ~Elf64_Xword{SHF_COMPRESSED};
        section.sh_offset = (copy.size() + 7) / 8 * 8;
        section.sh_size = compression.ch_size;
        section.sh_addralign = 1;
        copy.resize(section.sh_offset + section.sh_size);
        const base::Bytes frames = packed.subspan(sizeof(Elf64_Chdr));
        if (ZSTD_decompress(copy.data() + section.sh_offset, section.sh_size, frames.data(), frames.size()) ==
            section.sh_size) {
            std::memcpy(&copy[header_at], &section, sizeof section);
        }
    }
    return copy.empty() ? nullptr : Image::from_memory(std::move(copy));
}

}  // namespace prof::binary
