#include "ingest/tasks.hpp"

namespace prof::ingest {
namespace {

// A thread still runs, and is sampled, for a while after its exit record.
constexpr std::uint64_t remembered_after_exit_ns = 10'000'000'000;

}  // namespace

Task& Tasks::find(std::int32_t pid, std::int32_t tid) {
    Task& task = tasks_[tid];
    // The kernel gives pid -1 for a thread that is being reaped.
    if (task.space && (task.pid == pid || pid == -1)) return task;
    auto space = pid == tid ? std::make_shared<AddressSpace>() : find(pid, pid).space;
    task = {pid, tid, std::move(space)};
    if (tid == 0) task.name = "swapper";
    return task;
}

ThreadId Tasks::row_of(Task& task) {
    if (task.row == none<ThreadId>) {
        task.row =
            profile_.threads.add({task.pid, task.tid, task.name.value_or(':' + std::to_string(task.tid))});
    }
    return task.row;
}

void Tasks::rename(const wire::Comm& comm) {
    Task& task = find(comm.pid, comm.tid);
    if (comm.exec) *task.space = {};
    task.exited_at = 0;  // A thread that execs takes over the id of its leader, which exits.
    if (task.name == comm.name) return;
    if (!task.name && task.row != none<ThreadId>) {
        profile_.threads[task.row].name = comm.name;
    } else {
        task.row = none<ThreadId>;
    }
    task.name = comm.name;
}

void Tasks::fork(const wire::TaskChange& change, bool copies_maps) {
    const Task& parent = find(change.parent_pid, change.parent_tid);
    Task child{change.pid, change.tid, parent.space, parent.name};
    if (change.pid != change.tid) {
        child.space = find(change.pid, change.pid).space;
    } else if (change.pid != change.parent_pid) {
        child.space = std::make_shared<AddressSpace>(copies_maps ? *parent.space : AddressSpace());
    }
    tasks_[change.tid] = std::move(child);
}

void Tasks::exit(const wire::TaskChange& change, std::uint64_t time) {
    find(change.pid, change.tid).exited_at = time;
    exits_.emplace_back(time, change.tid);
    while (!exits_.empty() && exits_.front().first + remembered_after_exit_ns < time) {
        const auto task = tasks_.find(exits_.front().second);
        if (task != tasks_.end() && task->second.exited_at == exits_.front().first) {
            // A leader stands for its process while other threads remain.
            const bool leads = task->second.pid == task->second.tid && task->second.space.use_count() > 1;
            if (!leads) tasks_.erase(task);
        }
        exits_.pop_front();
    }
}

}  // namespace prof::ingest
