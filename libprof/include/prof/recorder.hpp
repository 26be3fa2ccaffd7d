#pragma once

#include <prof/export.h>
#include <prof/command.hpp>
#include <prof/events.hpp>
#include <prof/recording.hpp>
#include <prof/samples.hpp>
#include <prof/target.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

// Later releases may add members and enumerators at the end.
namespace prof {

enum class Unwinding : std::uint8_t { dwarf, frame_pointer, none };

struct RecordOptions {
    static constexpr std::uint32_t most_stack_bytes = 65528;

    std::vector<Event> events;  ///< Empty means cycles, or cpu-clock where there is no such counter.
    std::uint64_t frequency =
        0;                     ///< Samples a second. With neither this nor a period: 999, or every hit of a
    std::uint64_t period = 0;  ///< tracepoint or breakpoint. An event's own period= or freq= comes first.
    Unwinding call_graph = Unwinding::dwarf;
    std::uint32_t stack_bytes = 32768;  ///< How much of the stack `dwarf` may use.
    /// Empty means the command, or without one this process, the recorder's own "prof-…" threads included.
    Target target;
    bool inherit = true;  ///< Follow new threads and children. A target of threads alone is never followed.
    std::uint32_t delay_ms = 0;
    std::uint32_t ring_pages = 0;  ///< Per CPU, rounded up to a power of two; 0 chooses by the rate.
    bool data_addresses = false;
    bool weights = false;
    bool branches = false;
    bool off_cpu = false;  ///< Adds the event "offcpu-time": ns that threads spent blocked.
};

struct RecordStatus {
    std::uint64_t samples = 0;
    std::uint64_t whole_stacks = 0;
    std::uint64_t truncated_stacks = 0;
    Losses losses;
    bool failed = false;  ///< Nothing more is recorded, and stop() throws the reason.

    std::uint64_t frames = 0;             ///< Unwound or looked up.
    std::uint64_t rule_cache_misses = 0;  ///< Of those.
    std::uint64_t ingest_cpu_ns = 0;      ///< Spent on ordering, unwinding, naming and the sink.
};

/// Samples from its construction until stop(), on threads of its own. If they fall behind, it shortens
/// stacks, then drops samples, and counts both; its memory stays bounded.
class PROF_API Recorder {
public:
    /// The sink is called on the recorder's thread, about ten times a second, and last from stop(). A
    /// `command` must not have been released yet; if it is the target, sampling starts at its exec.
    Recorder(const RecordOptions& options, SampleSink& sink, const Command* command = nullptr);
    /// Also flushes the file more than once a second, and finishes it in stop().
    Recorder(const RecordOptions& options, RecordingWriter& file, const Command* command = nullptr);
    /// Without stop(), what was not yet passed on is discarded.
    ~Recorder();

    /// Where the recorder had to depart from the options, such as by leaving out the kernel.
    const std::vector<std::string>& adjustments() const noexcept;
    /// May be called from any thread, and after stop().
    RecordStatus status() const;
    /// Call it once.
    Profile stop();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace prof
