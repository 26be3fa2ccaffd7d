#include "symbolize/locate.hpp"

#include <fmt/core.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>

#include <ctime>

namespace prof::symbolize {
namespace {

using binary::Image;

std::int64_t to_ns(const timespec& time) {
    return time.tv_sec * std::int64_t{1'000'000'000} + time.tv_nsec;
}

bool is_same_file(const Image& image, const Wanted& wanted) {
    // An overlay file system may add its layer's number in the high bits.
    const bool same_inode = static_cast<std::uint32_t>(image.status().st_ino ^ wanted.inode) == 0;
    if (wanted.inode != 0 ? !same_inode : !wanted.from_this_machine) return false;
    // A rebuilt file often gets the old one's inode number, but not its generation.
    long generation = 0;
    if (wanted.generation != 0 && ioctl(image.fd(), FS_IOC_GETVERSION, &generation) == 0 &&
        static_cast<std::uint32_t>(generation) != static_cast<std::uint32_t>(wanted.generation)) {
        return false;
    }
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    // Deleting a file also moves its ctime, and a file server's clock may be ahead of ours.
    const std::int64_t changed =
        to_ns(image.status().st_nlink > 0 ? image.status().st_ctim : image.status().st_mtim);
    return wanted.mapped_at_unix_ns == 0 || changed <= wanted.mapped_at_unix_ns || changed > to_ns(now);
}

/// Takes the first candidate that is the wanted build, and remembers having seen another.
class Candidates {
public:
    explicit Candidates(const Wanted& wanted) : wanted_(wanted) { located_.debug_search.path = wanted.path; }

    enum class Trust { checked, given };

    template <class Open>
    void consider(Open&& open, const std::string& root, Trust trust) {
        if (located_.image) return;
        const auto image = open();
        const auto file = binary::ElfFile::open(image);
        if (!file) return;
        const bool matches = !wanted_.build_id.empty()
                                 ? same_build_id(file->build_id(), wanted_.build_id)
                                 : trust == Trust::given || is_same_file(*image, wanted_);
        if (!matches) {
            located_.failure = Symbols::mismatched;
            return;
        }
        located_.image = image;
        located_.build_id = file->build_id();
        located_.debug_search.root = root;
    }
    void consider_path(const std::string& path, const std::string& root, Trust trust = Trust::checked) {
        consider([&] { return Image::open(path); }, root, trust);
    }
    Located& result() noexcept { return located_; }

private:
    const Wanted& wanted_;
    Located located_;
};

bool is_vdso(const Wanted& wanted) {
    return wanted.path == "[vdso]";
}

}  // namespace

bool is_this_machine(const Origin& origin) {
    utsname running{};
    uname(&running);
    return origin.hostname == running.nodename && origin.kernel_release == running.release;
}

bool same_build_id(std::string_view one, std::string_view other) {
    const auto unpadded = [](std::string_view id) { return id.substr(0, id.find_last_not_of('0') + 1); };
    return unpadded(one) == unpadded(other);
}

Located locate_mapped(const Wanted& wanted, int pid, std::uint64_t start, std::uint64_t end) {
    Candidates candidates(wanted);
    // A 32-bit process has a vDSO of its own kind.
    if (is_vdso(wanted) && start > UINT32_MAX)
        candidates.consider(binary::own_vdso, "", Candidates::Trust::given);
    if (!wanted.path.starts_with('/')) return candidates.result();
    const std::string process = fmt::format("/proc/{}", pid);
    const std::string root = process + "/root";
    candidates.consider_path(root + wanted.path, root);
    candidates.consider_path(wanted.path, "");
    const Symbols failure = candidates.result().failure;
    // These reach a deleted file: any of them for root, and the program itself for its owner.
    candidates.consider_path(fmt::format("{}/map_files/{:x}-{:x}", process, start, end), root);
    candidates.consider_path(process + "/exe", root);
    candidates.result().failure = failure;
    return candidates.result();
}

Located locate_recorded(const Wanted& wanted, const BinarySearch& search) {
    Candidates candidates(wanted);
    if (wanted.path.starts_with('/')) {
        if (!search.symfs.empty()) {
            candidates.consider_path(search.symfs + wanted.path, search.symfs, Candidates::Trust::given);
        }
        candidates.consider_path(wanted.path, "");
    }
    if (!search.symfs.empty() && !wanted.build_id.empty()) {
        candidates.consider_path(
            search.symfs + wanted.path.substr(std::min(wanted.path.rfind('/'), wanted.path.size())),
            search.symfs);
    }
    if (!search.build_id_cache.empty() && !wanted.build_id.empty()) {
        const std::string entry =
            search.build_id_cache + "/.build-id/" + binary::build_id_path(wanted.build_id);
        for (const char* name : {"/elf", "/vdso", ""}) candidates.consider_path(entry + name, "");
    }
    if (is_vdso(wanted)) candidates.consider(binary::own_vdso, "", Candidates::Trust::checked);
    candidates.result().debug_search.build_id_cache = search.build_id_cache;
    return candidates.result();
}

}  // namespace prof::symbolize
