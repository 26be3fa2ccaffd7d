#pragma once

#include <prof/target.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace prof::kernel {

/// A number in /proc/sys/kernel, such as "perf_event_max_sample_rate".
std::optional<std::int64_t> setting(const std::string& name);

/// A line's value in /proc/`task`/status, such as "Tgid"; empty if the task is gone.
std::string status_field(const std::string& task, const std::string& field);

std::vector<int> online_cpus();
/// The target's CPUs; none if it names tasks. Throws for a CPU that is not online, or for CPUs and tasks.
std::vector<int> cpus_of(const Target& target);

struct Task {
    int pid = 0;
    int tid = 0;

    bool operator==(const Task&) const = default;
};

std::vector<int> all_pids();
/// Its children, theirs, and so on.
std::vector<int> descendants_of(int pid);
/// Ascending; none if the process is gone.
std::vector<int> threads_of(int pid);
/// The target's threads as of now, each once, by ascending tid. Throws Error(not_found) for an id that does
/// not exist.
std::vector<Task> tasks_of(const Target& target);
/// Empty if the thread is gone.
std::string thread_name(int tid);

/// Raises the soft limit on open files to the hard one. A Command still starts with the original.
void raise_descriptor_limit() noexcept;
/// Undoes that. Safe between fork and exec.
void restore_descriptor_limit() noexcept;

}  // namespace prof::kernel
