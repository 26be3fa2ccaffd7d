#pragma once

#include <pthread.h>
#include <prof/command.hpp>

#include <cstdint>

namespace prof::counters {

/// What is known without perf events: the wall clock, and rusage. It is read like a group.
class Usage {
public:
    enum Word : std::size_t {
        duration_word,
        user_word,
        system_word,
        switches_word,
        /// 0 if rusage could be had, else a new number: only two known readings differ by 0 here.
        unknown_word,
        words,
    };
    enum class Of { nothing, thread, process_and_children, command };

    Usage() = default;
    Usage(Of whose, Command* command) : whose_(whose), command_(command) {}

    bool has_rusage() const noexcept { return whose_ != Of::nothing; }
    void start() noexcept;
    /// For a command that has not used anything yet.
    void start_from_zero() noexcept;
    void stop() noexcept;
    /// Totals over the times that it ran.
    void read(std::uint64_t* reading) noexcept;

private:
    void sample(std::uint64_t* reading) noexcept;

    Of whose_ = Of::nothing;
    Command* command_ = nullptr;
    pthread_t thread_ = pthread_self();
    bool running_ = false;
    std::uint64_t unknown_readings_ = 0;
    std::uint64_t started_[words] = {};
    std::uint64_t total_[words] = {};
};

}  // namespace prof::counters
