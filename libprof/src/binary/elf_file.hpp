#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/cursor.hpp"
#include "base/file.hpp"

struct Elf;
struct Elf_Scn;

namespace prof::binary {

enum class Machine { x86_64, aarch64, other };

/// The bytes of an ELF file: an open descriptor, which outlives the file's name, or memory. Immutable, so
/// threads may share it.
class Image {
public:
    /// Null, with errno set, unless the path is a readable regular file.
    static std::shared_ptr<const Image> open(const std::string& path);
    /// Whether any open() in this process failed for want of a descriptor.
    static bool ran_out_of_descriptors() noexcept;
    static std::shared_ptr<const Image> from_memory(std::vector<std::uint8_t> bytes);

    int fd() const noexcept { return file_.get(); }
    /// As when it was opened.
    const struct stat& status() const noexcept { return status_; }
    /// False once the file was overwritten in place, as cp does: its bytes are then another build's.
    bool unchanged() const noexcept;
    /// Fewer bytes at the end of the file.
    std::vector<std::uint8_t> read(std::uint64_t offset, std::uint64_t size) const;
    std::uint32_t checksum(std::uint64_t offset, std::uint64_t size, std::uint32_t so_far = 0) const;

private:
    friend class ElfFile;
    base::Descriptor file_;
    struct stat status_ {};
    std::vector<std::uint8_t> memory_;
};

struct Section {
    std::string_view name;
    std::uint32_t type = 0;
    std::uint64_t flags = 0;
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::uint32_t link = 0;
    Elf_Scn* handle = nullptr;
};

struct Segment {
    std::uint64_t offset = 0;
    std::uint64_t address = 0;
    std::uint64_t file_size = 0;
    bool executable = false;
};

/// A libelf handle on an image, for one thread at a time.
class ElfFile {
public:
    /// Null if the image is null or not ELF.
    static std::unique_ptr<ElfFile> open(std::shared_ptr<const Image> image);
    /// A handle from which libdw can read every debug section.
    static std::unique_ptr<ElfFile> open_for_dwarf(const std::shared_ptr<const Image>& image);
    ElfFile(const ElfFile&) = delete;
    ~ElfFile();

    Elf* handle() const noexcept { return elf_; }
    const std::shared_ptr<const Image>& image() const noexcept { return image_; }
    /// False once the file is mapped and was overwritten. What was read instead stays good.
    bool readable() const noexcept { return !mapped_ || image_->unchanged(); }
    Machine machine() const noexcept { return machine_; }
    std::uint64_t entry() const noexcept { return entry_; }
    const std::string& build_id() const noexcept { return build_id_; }
    const std::vector<Segment>& segments() const noexcept { return segments_; }
    /// In the file's order, so that a section's index finds it.
    const std::vector<Section>& sections() const noexcept { return sections_; }
    /// Null if the section is absent or has no bytes in this file.
    const Section* section(std::string_view name) const noexcept;
    base::Bytes contents(const Section& section) const;

private:
    ElfFile(std::shared_ptr<const Image> image, Elf* elf);
    static std::unique_ptr<ElfFile> open(std::shared_ptr<const Image> image, bool mapped);
    void read_headers();
    std::shared_ptr<const Image> without_zstd_sections() const;

    std::shared_ptr<const Image> image_;
    Elf* elf_;
    bool mapped_ = false;
    Machine machine_ = Machine::other;
    std::uint64_t entry_ = 0;
    std::string build_id_;
    std::vector<Segment> segments_;
    std::vector<Section> sections_;
};

}  // namespace prof::binary
