#pragma once

#include <prof/profile.hpp>

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "ingest/address_space.hpp"
#include "wire/records.hpp"

namespace prof::ingest {

/// A thread that is off the CPU, and where it left.
struct Wait {
    std::uint64_t since = 0;
    std::int32_t cpu = -1;
    StackId stack = none<StackId>;
    std::uint64_t load_bias = 0;
};

struct Task {
    std::int32_t pid = -1;
    std::int32_t tid = -1;
    std::shared_ptr<AddressSpace> space;  ///< Shared by a process's threads.
    std::optional<std::string> name;
    ThreadId row = none<ThreadId>;  ///< Added at the first sample under this name.
    std::uint64_t exited_at = 0;
    std::optional<Wait> wait;
    /// Small tables for what the kernel counts per thread; both are usually empty.
    std::unordered_map<std::uint64_t, std::uint64_t> counter_values;
    std::unordered_map<std::uint64_t, std::uint64_t> believed_ids;
};

/// The threads and processes as they are at the time of the current record.
class Tasks {
public:
    explicit Tasks(Profile& profile) : profile_(profile) {}

    /// Adds a thread that was never announced.
    Task& find(std::int32_t pid, std::int32_t tid);
    ThreadId row_of(Task& task);

    void rename(const wire::Comm& comm);
    /// `copies_maps` is false for a fork that perf made up for a process that was already running.
    void fork(const wire::TaskChange& change, bool copies_maps);
    void exit(const wire::TaskChange& change, std::uint64_t time);

    template <class Visit>
    void for_each(Visit&& visit) {
        for (auto& [tid, task] : tasks_) visit(task);
    }

private:
    Profile& profile_;
    std::unordered_map<std::int32_t, Task> tasks_;
    std::deque<std::pair<std::uint64_t, std::int32_t>> exits_;
};

}  // namespace prof::ingest
