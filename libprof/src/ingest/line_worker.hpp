#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "symbolize/describer.hpp"
#include "symbolize/line_finder.hpp"

namespace prof::ingest {

/// Looks up lines on a thread of its own, since one compilation unit can take longer than a ring lasts.
/// Its methods are for the ingest thread.
class LineWorker {
public:
    LineWorker() = default;
    LineWorker(const LineWorker&) = delete;
    ~LineWorker();

    void request(LocationId location, const symbolize::LineFinder::Image& dwarf, std::uint64_t address);
    /// Hands over the requests made since the last call, and enters the answers that are ready.
    void exchange(symbolize::Describer& describer);
    /// Enters all the answers. The thread is then gone, and its finder is the caller's to use.
    symbolize::LineFinder& finish(symbolize::Describer& describer);

private:
    struct Job {
        LocationId location;
        symbolize::LineFinder::Image dwarf;
        std::uint64_t address;
        symbolize::LineChain lines;
    };
    void run();
    void stop();

    symbolize::LineFinder finder_;
    std::vector<Job> new_jobs_;
    std::mutex mutex_;  ///< Guards what follows.
    std::condition_variable changed_;
    std::vector<Job> waiting_;
    std::vector<Job> done_;
    std::exception_ptr failure_;
    bool stopping_ = false;
    std::thread thread_;
};

}  // namespace prof::ingest
