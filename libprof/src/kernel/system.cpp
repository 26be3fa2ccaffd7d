#include "kernel/system.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <numeric>

#include "base/file.hpp"
#include "base/text.hpp"
#include "events/sysfs.hpp"

namespace prof::kernel {
namespace {

std::atomic<rlim_t> original_descriptor_limit = 0;  // 0 until it has been raised.

int process_of(int id, std::string_view noun) {
    if (const auto pid = base::parse_number<int>(status_field(std::to_string(id), "Tgid"))) return *pid;
    throw Error(ErrorCode::not_found, fmt::format("there is no {} {}", noun, id),
                "Check the id with ps; it may have ended already.");
}

bool is_alive(int tid) {
    const std::string state = status_field(std::to_string(tid), "State");
    return !state.empty() && state.front() != 'Z' && state.front() != 'X';
}

std::vector<int> ids_in(const std::string& folder) {
    std::vector<int> ids;
    for (const std::string& entry : events::folder_entries(folder)) {
        if (const auto id = base::parse_number<int>(entry)) ids.push_back(*id);
    }
    std::sort(ids.begin(), ids.end());
    return ids;
}

}  // namespace

std::optional<std::int64_t> setting(const std::string& name) {
    return base::parse_number<std::int64_t>(
        base::trim(base::read_file("/proc/sys/kernel/" + name).value_or("")));
}

std::string status_field(const std::string& task, const std::string& field) {
    const std::string status = base::read_file("/proc/" + task + "/status").value_or("");
    const std::size_t start = status.find('\n' + field + ':');
    if (start == std::string::npos) return {};
    std::string_view rest = std::string_view(status).substr(start + field.size() + 2);
    return std::string(base::trim(base::take_until(rest, '\n')));
}

std::vector<int> online_cpus() {
    const auto list = base::read_file(events::sysfs_root() + "/devices/system/cpu/online");
    if (list) return events::parse_cpu_list(*list);
    std::vector<int> cpus(static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_ONLN)));
    std::iota(cpus.begin(), cpus.end(), 0);
    return cpus;
}

std::vector<int> cpus_of(const Target& target) {
    if (!target.has_cpus()) return {};
    if (target.has_tasks())
        throw Error(ErrorCode::invalid_argument, "a target names either tasks or CPUs, not both");
    std::vector<int> online = online_cpus();
    if (target.cpus.empty()) return online;
    for (const int cpu : target.cpus) {
        if (std::binary_search(online.begin(), online.end(), cpu)) continue;
        throw Error(ErrorCode::invalid_argument, fmt::format("CPU {} does not exist or is offline", cpu),
                    fmt::format("The highest online CPU is {}; lscpu lists them.", online.back()));
    }
    std::erase_if(online,
                  [&](int cpu) { return std::count(target.cpus.begin(), target.cpus.end(), cpu) == 0; });
    return online;
}

std::vector<int> all_pids() {
    return ids_in("/proc");
}

std::vector<int> descendants_of(int pid) {
    std::multimap<std::string, int> by_parent;
    for (const int other : all_pids()) by_parent.emplace(status_field(std::to_string(other), "PPid"), other);
    std::vector<int> family{pid};
    for (std::size_t next = 0; next < family.size(); ++next) {
        while (const auto child = by_parent.extract(std::to_string(family[next])))
            family.push_back(child.mapped());
    }
    return {family.begin() + 1, family.end()};
}

std::vector<int> threads_of(int pid) {
    return ids_in(fmt::format("/proc/{}/task", pid));
}

std::vector<Task> tasks_of(const Target& target) {
    std::vector<Task> tasks;
    for (const int id : target.pids) {
        const int pid = process_of(id, "process");
        for (const int tid : threads_of(pid)) tasks.push_back({pid, tid});
    }
    for (const int tid : target.tids) tasks.push_back({process_of(tid, "thread"), tid});
    std::sort(tasks.begin(), tasks.end(), [](const Task& a, const Task& b) { return a.tid < b.tid; });
    tasks.erase(std::unique(tasks.begin(), tasks.end()), tasks.end());
    return tasks;
}

std::string thread_name(int tid) {
    std::string name = base::read_file(fmt::format("/proc/{}/comm", tid)).value_or("");
    if (name.ends_with('\n')) name.pop_back();
    return name;
}

void raise_descriptor_limit() noexcept {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == limit.rlim_max) return;
    original_descriptor_limit = std::exchange(limit.rlim_cur, limit.rlim_max);
    setrlimit(RLIMIT_NOFILE, &limit);
}

void restore_descriptor_limit() noexcept {
    rlimit limit{};
    if (original_descriptor_limit == 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = original_descriptor_limit;
    setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace prof::kernel

bool prof::has_ended(const Target& target) {
    // A process lives on after its first thread has ended.
    const auto process_is_alive = [](int pid) {
        if (kernel::is_alive(pid)) return true;
        const std::vector<int> tids = kernel::threads_of(pid);
        return std::any_of(tids.begin(), tids.end(), kernel::is_alive);
    };
    return target.has_tasks() && std::none_of(target.pids.begin(), target.pids.end(), process_is_alive) &&
           std::none_of(target.tids.begin(), target.tids.end(), kernel::is_alive);
}
