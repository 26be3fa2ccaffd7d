#include "ingest/module_catalog.hpp"

#include <fmt/core.h>

#include <chrono>

#include "base/text.hpp"
#include "symbolize/function_name.hpp"

namespace prof::ingest {
namespace {

bool is_anonymous(std::string_view path) {
    for (const char* start :
         {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "[heap]", "[stack", "[anon"}) {
        if (path.starts_with(start)) return true;
    }
    return path.empty();
}

// A live record's time is CLOCK_MONOTONIC's.
std::int64_t to_unix_ns(std::uint64_t monotonic_ns) {
    using namespace std::chrono;
    const nanoseconds ahead = system_clock::now().time_since_epoch() - steady_clock::now().time_since_epoch();
    return static_cast<std::int64_t>(monotonic_ns) + ahead.count();
}

// A process in a container names its map by the pid that it sees.
std::string innermost_pid(int pid) {
    const std::string status = base::read_file(fmt::format("/proc/{}/status", pid)).value_or("");
    for (const std::string_view line : base::split(status, '\n')) {
        if (line.starts_with("NSpid:")) return std::string(base::split(line, '\t').back());
    }
    return std::to_string(pid);
}

}  // namespace

ModuleCatalog::ModuleCatalog(Profile& profile, bool live, BinarySearch search, LineWorker* lines)
    : profile_(profile),
      live_(live),
      search_(std::move(search)),
      lines_(lines),
      kernel_(profile, live, search_, build_ids_),
      unknown_(profile, {std::string(symbolize::unknown_name), std::string(symbolize::unknown_name)}) {}

CodeModule& ModuleCatalog::module_for(const wire::Map& map) {
    if (is_anonymous(map.path)) return generated_code(map);
    constexpr std::string_view deleted = " (deleted)";
    const std::string_view path =
        map.path.substr(0, map.path.size() - (map.path.ends_with(deleted) ? deleted.size() : 0));
    symbolize::Wanted wanted{std::string(path), map.build_id, map.inode, map.generation};
    return live_ ? mapped_file(map, std::move(wanted)) : recorded_file(std::move(wanted));
}

ModuleCatalog::Entry& ModuleCatalog::entry_for(const symbolize::Wanted& wanted) {
    const bool by_inode = wanted.build_id.empty();
    return file_by_identity_[{wanted.path, wanted.build_id, by_inode ? wanted.inode : 0,
                              by_inode ? wanted.generation : 0}];
}

CodeModule& ModuleCatalog::mapped_file(const wire::Map& map, symbolize::Wanted wanted) {
    if (map.path == "[vdso]") wanted.inode = map.start > UINT32_MAX ? 64 : 32;  // Two images bear this name.
    Entry* entry = &entry_for(wanted);
    if (entry->image && entry->image->unchanged()) return *entry->module;
    if (map.time != 0) wanted.mapped_at_unix_ns = to_unix_ns(map.time);
    const symbolize::Located located =
        symbolize::locate_mapped(wanted, map.pid, map.start, map.start + map.size);
    // Runtimes that keep code unwritable, such as .NET, map it from a memfd.
    if (!located.image && map.path.starts_with("/memfd:")) return generated_code(map);
    if (!located.image && entry->module != nullptr && !entry->image) return *entry->module;
    // The kernel gives the inode instead when the page with the build id is not in memory.
    Entry* by_build_id = located.build_id.empty() ? entry : &entry_for({wanted.path, located.build_id});
    if (!by_build_id->image || !by_build_id->image->unchanged()) {
        files_.push_back(std::make_unique<FileModule>(
            profile_, wanted, [copy = located] { return symbolize::Located(copy); },
            binary::Aliases::readable, lines_));
        *by_build_id = {files_.back().get(), located.image};
    }
    *entry = {by_build_id->module, located.image};
    return *entry->module;
}

CodeModule& ModuleCatalog::recorded_file(symbolize::Wanted wanted) {
    Entry& entry = entry_for(wanted);
    if (entry.module != nullptr) return *entry.module;
    // The table of build ids may come after the map, but comes before the first sample.
    const auto find = [this, wanted]() mutable {
        if (const auto listed = build_ids_.find(wanted.path);
            listed != build_ids_.end() && wanted.build_id.empty()) {
            wanted.build_id = listed->second;
        }
        wanted.mapped_at_unix_ns = saved_at_;
        wanted.from_this_machine = symbolize::is_this_machine(profile_.origin);
        symbolize::Located located = symbolize::locate_recorded(wanted, search_);
        if (!located.image) located.build_id = wanted.build_id;
        return located;
    };
    files_.push_back(std::make_unique<FileModule>(profile_, wanted, find, binary::Aliases::as_perf, lines_));
    return *(entry.module = files_.back().get());
}

CodeModule& ModuleCatalog::generated_code(const wire::Map& map) {
    JitModule*& known = jit_by_pid_[map.pid];
    if (known != nullptr) return *known;
    const std::string path = fmt::format("/tmp/perf-{}.map", map.pid);
    std::vector<std::string> paths;
    if (live_) paths.push_back(fmt::format("/proc/{}/root/tmp/perf-{}.map", map.pid, innermost_pid(map.pid)));
    if (!search_.symfs.empty()) paths.push_back(search_.symfs + path);
    if (live_ || symbolize::is_this_machine(profile_.origin)) paths.push_back(path);
    const std::int64_t not_before = live_ && map.time != 0 ? profile_.origin.start_unix_seconds - 1 : 0;
    jits_.push_back(std::make_unique<JitModule>(profile_, map.pid, std::move(paths), not_before));
    return *(known = jits_.back().get());
}

bool ModuleCatalog::refresh_generated_code(bool last) {
    bool renamed = false;
    for (const auto& jit : jits_) renamed |= jit->refresh(last);
    return renamed;
}

}  // namespace prof::ingest
