#include "events/tracepoints.hpp"

#include <fnmatch.h>
#include <linux/mount.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "base/text.hpp"
#include "events/sysfs.hpp"

namespace prof::events {
namespace {

// A mount attached to no folder: it changes nothing for other processes, and goes with its descriptor.
base::Descriptor mount_privately() {
    const base::Descriptor context(static_cast<int>(syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC)));
    if (!context || syscall(SYS_fsconfig, context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0)
        return {};
    return base::Descriptor(
        static_cast<int>(syscall(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY)));
}

std::vector<std::string> entries_matching(const std::string& folder, std::string_view pattern) {
    std::vector<std::string> entries = folder_entries(folder);
    std::erase_if(entries, [wanted = std::string(pattern)](const std::string& entry) {
        return fnmatch(wanted.c_str(), entry.c_str(), FNM_CASEFOLD) != 0;
    });
    return entries;
}

}  // namespace

Tracepoints::Tracepoints() {
    const std::string usual = sysfs_root() + "/kernel/tracing";
    folder_ = usual + "/events/";
    if (base::open_for_reading(folder_)) return;
    if (errno != ENOENT) {
        throw base::system_error(
            "cannot look up tracepoints in " + usual, errno,
            "Run as root, or open tracefs to your group: sudo mount -o remount,mode=750,gid=GROUP " + usual);
    }
    private_mount_ = mount_privately();
    folder_ = private_mount_ ? "/proc/self/fd/" + std::to_string(private_mount_.get()) + "/events/"
                             : sysfs_root() + "/kernel/debug/tracing/events/";
    if (base::open_for_reading(folder_)) return;
    throw Error(ErrorCode::permission_denied, "cannot look up tracepoints: tracefs is not mounted",
                "Run as root, or mount it: sudo mount -t tracefs -o mode=750,gid=GROUP tracefs " + usual);
}

std::vector<std::string> Tracepoints::names(std::string_view system, std::string_view name) const {
    std::vector<std::string> found;
    for (const std::string& group : entries_matching(folder_, system)) {
        const std::string path = folder_ + group + '/';
        const std::string prefix = group + ':';
        for (const std::string& entry : entries_matching(path, name)) {
            if (access((path + entry + "/id").c_str(), F_OK) == 0) found.push_back(prefix + entry);
        }
    }
    return found;
}

Event Tracepoints::event(const std::string& name) const {
    std::string path = folder_ + name;
    path[path.find(':', folder_.size())] = '/';
    const auto text = base::read_file(path + "/id");
    if (!text)
        throw base::system_error("cannot look up the tracepoint '" + name + "'", errno, "Run as root.");
    const auto id = base::parse_number<std::uint64_t>(base::trim(*text));
    if (!id) throw Error(ErrorCode::bad_format, "tracefs gives no number for the tracepoint '" + name + "'");
    return {.name = name,
            .encodings = {{.type = PERF_TYPE_TRACEPOINT, .config = *id}},
            .tracepoint_format = base::read_file(path + "/format").value_or("")};
}

}  // namespace prof::events
