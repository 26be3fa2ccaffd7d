#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "calls/layout.h"

namespace prof::calls {

/// A run's shared memory. It is a System V segment that is removed at once, and so lasts exactly as long as
/// someone has it attached: it has no file to leave behind, and needs no descriptor that a program could
/// close.
class Segment {
public:
    explicit Segment(std::uint64_t wanted_rows);
    Segment(const Segment&) = delete;
    ~Segment();

    /// The value of CALLS_VARIABLE.
    const std::string& address() const noexcept { return address_; }
    /// Any process of the run may have overwritten anything in here.
    const CallsHeader& header() const noexcept { return *header_; }
    std::vector<const CallBlock*> used_blocks() const;
    bool overwritten() const noexcept { return header_->token != token_; }
    std::uint64_t other_processes() const;
    /// Measured over the segment's life so far.
    double ticks_per_ns() const;

private:
    std::chrono::steady_clock::time_point start_time_ = std::chrono::steady_clock::now();
    std::uint64_t start_ticks_ = calls_ticks();
    std::uint64_t token_;
    std::size_t block_count_;
    int id_ = -1;
    CallsHeader* header_ = nullptr;
    std::string address_;
};

}  // namespace prof::calls
