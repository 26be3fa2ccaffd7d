#include "binary/debug_files.hpp"

#include <elfutils/libdwelf.h>
#include <lzma.h>

namespace prof::binary {
namespace {

constexpr std::size_t largest_mini_debug_info = 256 << 20;

std::vector<std::string> candidates(const ElfFile& binary, const DebugSearch& search, const char* link) {
    std::vector<std::string> paths;
    const std::string folder = search.path.substr(0, search.path.rfind('/') + 1);
    const auto add_under = [&](const std::string& root) {
        if (!binary.build_id().empty()) {
            paths.push_back(root + "/usr/lib/debug/.build-id/" + build_id_path(binary.build_id()) + ".debug");
        }
        if (link == nullptr) return;
        for (const std::string& place : {folder, folder + ".debug/", "/usr/lib/debug" + folder}) {
            paths.push_back(std::string(root).append(place).append(link));
        }
    };
    if (!search.root.empty()) add_under(search.root);
    add_under("");
    if (!search.build_id_cache.empty() && !binary.build_id().empty()) {
        paths.push_back(search.build_id_cache + "/.build-id/" + build_id_path(binary.build_id()) + "/debug");
    }
    return paths;
}

}  // namespace

std::string build_id_path(const std::string& build_id) {
    return build_id.size() > 2 ? build_id.substr(0, 2) + '/' + build_id.substr(2) : build_id;
}

std::unique_ptr<ElfFile> find_debug_file(const ElfFile& binary, const DebugSearch& search) {
    GElf_Word link_checksum = 0;
    const char* link = dwelf_elf_gnu_debuglink(binary.handle(), &link_checksum);
    for (const std::string& path : candidates(binary, search, link)) {
        auto file = ElfFile::open(Image::open(path));
        // A debuglink may bear the binary's own name, and so lead back to it.
        if (!file || (file->section(".symtab") == nullptr && file->section(".debug_info") == nullptr))
            continue;
        const struct stat &found = file->image()->status(), &own = binary.image()->status();
        if (found.st_ino == own.st_ino && found.st_dev == own.st_dev) continue;
        const bool same_build = binary.build_id().empty()
                                    ? file->image()->checksum(0, UINT64_MAX) == link_checksum
                                    : file->build_id() == binary.build_id();
        if (same_build) return file;
    }
    return nullptr;
}

std::unique_ptr<ElfFile> unpack_mini_debug_info(const ElfFile& binary) {
    const Section* section = binary.section(".gnu_debugdata");
    if (section == nullptr) return nullptr;
    const base::Bytes packed = binary.contents(*section);
    for (std::size_t room = packed.size() * 16 + 4096; room <= largest_mini_debug_info; room *= 2) {
        std::vector<std::uint8_t> plain(room);
        std::uint64_t memory_limit = largest_mini_debug_info;
        std::size_t read = 0;
        std::size_t written = 0;
        const lzma_ret result =
            lzma_stream_buffer_decode(&memory_limit, 0, nullptr, packed.data(), &read, packed.size(),
                                      plain.data(), &written, plain.size());
        if (result == LZMA_BUF_ERROR) continue;
        plain.resize(written);
        return result == LZMA_OK ? ElfFile::open(Image::from_memory(std::move(plain))) : nullptr;
    }
    return nullptr;
}

}  // namespace prof::binary
