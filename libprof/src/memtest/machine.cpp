#include "memtest/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "base/file.hpp"
#include "base/text.hpp"

namespace prof::memtest {
namespace {

std::string read_text(const std::string& path) {
    return std::string(base::trim(base::read_file(path).value_or("")));
}

std::optional<std::uint64_t> leading_number(std::string_view text) {
    text = base::trim(text);
    return base::parse_number<std::uint64_t>(text.substr(0, text.find_first_not_of("0123456789")));
}

std::optional<std::uint64_t> field(std::string_view text, std::string_view name) {
    for (const std::string_view line : base::split(text, '\n')) {
        if (line.starts_with(name)) return leading_number(line.substr(name.size()));
    }
    return std::nullopt;
}

struct GroupFiles {
    std::string_view mount, limit, usage, reclaimable;
};

// Every group above this process's limits it too.
std::uint64_t room_in_groups(const std::string& root, std::string_view group, const GroupFiles& files) {
    std::uint64_t room = UINT64_MAX;
    for (;; group = group.substr(0, group.rfind('/'))) {
        const auto read = [&](std::string_view name) {
            return read_text(fmt::format("{}{}{}/{}", root, files.mount, group, name));
        };
        if (const auto limit = leading_number(read(files.limit))) {
            const std::uint64_t usage = leading_number(read(files.usage)).value_or(0);
            const std::uint64_t held =
                usage - std::min(usage, field(read("memory.stat"), files.reclaimable).value_or(0));
            room = std::min(room, *limit - std::min(*limit, held));
        }
        if (group.find('/') == std::string_view::npos) return room;
    }
}

}  // namespace

CpuPin::CpuPin() {
    cpu_set_t one{};
    CPU_SET(cpu_, &one);
    pinned_ = sched_getaffinity(0, sizeof original_, &original_) == 0 &&
              sched_setaffinity(0, sizeof one, &one) == 0;
}

CpuPin::~CpuPin() {
    if (pinned_) sched_setaffinity(0, sizeof original_, &original_);
}

double thread_seconds() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

std::vector<Cache> data_caches(int cpu, const std::string& root) {
    std::vector<Cache> caches;
    for (int number = 0;; ++number) {
        const std::string folder =
            fmt::format("{}/sys/devices/system/cpu/cpu{}/cache/index{}/", root, cpu, number);
        const auto level = leading_number(read_text(folder + "level"));
        if (!level) break;
        const std::uint64_t kib = leading_number(read_text(folder + "size")).value_or(0);
        if (kib != 0 && read_text(folder + "type") != "Instruction") {
            caches.push_back({static_cast<unsigned>(*level), kib << 10});
        }
    }
    std::sort(caches.begin(), caches.end(), [](Cache left, Cache right) { return left.level < right.level; });
    return caches;
}

std::uint64_t available_memory(const std::string& root) {
    const auto kib = field(read_text(root + "/proc/meminfo"), "MemAvailable:");
    std::uint64_t available =
        kib ? *kib << 10 : static_cast<std::uint64_t>(sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE));
    const std::string groups = read_text(root + "/proc/self/cgroup");
    for (std::string_view line : base::split(groups, '\n')) {
        base::take_until(line, ':');
        const std::string_view controllers = base::take_until(line, ':');
        constexpr GroupFiles version_2{"/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file "};
        constexpr GroupFiles version_1{"/sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                       "memory.usage_in_bytes", "total_inactive_file "};
        if (controllers.empty()) available = std::min(available, room_in_groups(root, line, version_2));
        if (controllers == "memory") available = std::min(available, room_in_groups(root, line, version_1));
    }
    return available;
}

std::uint64_t size_past_caches(std::span<const Cache> caches, std::uint64_t available) {
    constexpr std::uint64_t mib = 1 << 20;
    const std::uint64_t wanted = std::max(256 * mib, caches.empty() ? 0 : 4 * caches.back().bytes);
    return std::max(mib, std::min(wanted, available / 2) / mib * mib);
}

}  // namespace prof::memtest
