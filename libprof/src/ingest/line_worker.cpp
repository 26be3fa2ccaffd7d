#include "ingest/line_worker.hpp"

#include <iterator>

#include "base/thread.hpp"

namespace prof::ingest {
namespace {

template <class Job>
void move_all(std::vector<Job>& from, std::vector<Job>& to) {
    std::move(from.begin(), from.end(), std::back_inserter(to));
    from.clear();
}

}  // namespace

LineWorker::~LineWorker() {
    {
        const std::lock_guard lock(mutex_);
        waiting_.clear();
    }
    stop();
}

void LineWorker::request(LocationId location, const symbolize::LineFinder::Image& dwarf,
                         std::uint64_t address) {
    new_jobs_.push_back({location, dwarf, address});
}

void LineWorker::exchange(symbolize::Describer& describer) {
    if (!new_jobs_.empty() && !thread_.joinable())
        thread_ = base::start_thread("prof-lines", [this] { run(); });
    std::vector<Job> done;
    {
        const std::lock_guard lock(mutex_);
        if (failure_) std::rethrow_exception(failure_);
        if (!new_jobs_.empty()) changed_.notify_one();
        move_all(new_jobs_, waiting_);
        done.swap(done_);
    }
    for (const Job& job : done) describer.set_lines(job.location, job.lines);
}

symbolize::LineFinder& LineWorker::finish(symbolize::Describer& describer) {
    exchange(describer);
    stop();
    exchange(describer);
    return finder_;
}

void LineWorker::stop() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    changed_.notify_one();
    if (thread_.joinable()) thread_.join();
}

void LineWorker::run() {
    std::vector<Job> jobs;
    try {
        for (;;) {
            {
                std::unique_lock lock(mutex_);
                move_all(jobs, done_);
                changed_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
                if (waiting_.empty()) return;
                jobs.swap(waiting_);
            }
            for (Job& job : jobs) job.lines = finder_.find(job.dwarf, job.address);
        }
    } catch (...) {
        const std::lock_guard lock(mutex_);
        failure_ = std::current_exception();
    }
}

}  // namespace prof::ingest
