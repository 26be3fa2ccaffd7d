#include "recorder/sampling.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <ctime>

#include "ingest/ingest.hpp"
#include "kernel/system.hpp"

namespace prof::recorder {
namespace {

#if defined(__aarch64__)
constexpr auto this_machine = unwind::Machine::aarch64;
#elif defined(__x86_64__)
constexpr auto this_machine = unwind::Machine::x86_64;
#else
#error "prof records on x86-64 and aarch64 only"
#endif

constexpr std::uint64_t default_frequency = 999;  // Not 1000, to stay out of step with timers.
constexpr std::uint64_t shortest_clock_period_ns = 10'000;
// Enough to step out of a leaf or a libc routine, which have no frame pointer even where their callers do.
constexpr std::uint32_t frame_pointer_dump_bytes = 1024;
constexpr std::uint32_t most_ring_pages = 1 << 18;

void adjust(std::vector<std::string>& adjustments, std::string text) {
    if (std::find(adjustments.begin(), adjustments.end(), text) == adjustments.end())
        adjustments.push_back(std::move(text));
}

void set_rate(perf_event_attr& attr, const Event& event, const RecordOptions& options,
              std::vector<std::string>& adjustments) {
    const bool counts_hits = attr.type == PERF_TYPE_BREAKPOINT || attr.type == PERF_TYPE_TRACEPOINT;
    if (attr.sample_period == 0) {
        attr.freq = options.period == 0 && (options.frequency != 0 || !counts_hits);
        attr.sample_period = attr.freq != 0 ? (options.frequency != 0 ? options.frequency : default_frequency)
                                            : std::max<std::uint64_t>(options.period, 1);
    }
    if (attr.freq != 0) {
        const auto most =
            static_cast<std::uint64_t>(kernel::setting("perf_event_max_sample_rate").value_or(INT64_MAX));
        if (attr.sample_freq > most) {
            adjust(
                adjustments,
                fmt::format("Sampling at {} Hz, the limit set by kernel.perf_event_max_sample_rate.", most));
            attr.sample_freq = most;
        }
    } else if (ingest::describe_event(attr).unit == "ns" && attr.sample_period < shortest_clock_period_ns) {
        adjust(adjustments, fmt::format("Sampling {} every {} ns, the shortest period that the kernel keeps.",
                                        event.name, shortest_clock_period_ns));
        attr.sample_period = shortest_clock_period_ns;
    }
    // Asked for the period, a software event samples every hit, whatever its fixed period.
    if (attr.freq != 0 || attr.sample_period == 1) attr.sample_type |= PERF_SAMPLE_PERIOD;
}

void use_recording_clock(perf_event_attr& attr) {
    attr.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
    attr.sample_id_all = 1;
    attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    attr.read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;
}

}  // namespace

perf_event_attr idle_attributes() {
    perf_event_attr attr{.type = PERF_TYPE_SOFTWARE, .size = sizeof attr, .config = PERF_COUNT_SW_DUMMY};
    attr.disabled = attr.exclude_kernel = attr.exclude_hv = 1;
    use_recording_clock(attr);
    return attr;
}

perf_event_attr tracking_attributes() {
    perf_event_attr attr = idle_attributes();
    attr.mmap = attr.mmap2 = attr.build_id = attr.comm = attr.comm_exec = attr.task = 1;
    return attr;
}

void ask_for_samples(perf_event_attr& attr, const Event& event, const RecordOptions& options,
                     std::vector<std::string>& adjustments) {
    use_recording_clock(attr);
    set_rate(attr, event, options, adjustments);
    attr.sample_type |= PERF_SAMPLE_IP;
    if (options.call_graph != Unwinding::none) {
        attr.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr.exclude_callchain_user = options.call_graph == Unwinding::dwarf;
        attr.sample_regs_user = unwind::general_register_mask(this_machine);
        attr.sample_stack_user = stack_dump_bytes(options);
    }
    if (attr.type == PERF_TYPE_TRACEPOINT) attr.sample_type |= PERF_SAMPLE_RAW;
    if (options.data_addresses) attr.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
    if (options.weights) attr.sample_type |= PERF_SAMPLE_WEIGHT_STRUCT;
    if (options.branches) {
        attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
        attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
    }
}

std::uint32_t stack_dump_bytes(const RecordOptions& options) {
    if (options.call_graph == Unwinding::none) return 0;
    const std::uint32_t bytes = (options.stack_bytes + 7) / 8 * 8;
    return options.call_graph == Unwinding::dwarf ? bytes : std::min(bytes, frame_pointer_dump_bytes);
}

std::size_t wanted_ring_bytes(const RecordOptions& options, std::size_t cpu_count) {
    const auto page = static_cast<std::size_t>(getpagesize());
    if (options.ring_pages != 0) return std::bit_ceil(options.ring_pages) * page;
    // Counted events and switches come in bursts that no rate foretells.
    constexpr std::uint64_t burst_rate = 10'000;
    std::uint64_t rate = options.off_cpu ? burst_rate : 0;
    const std::uint64_t usual =
        options.period != 0 ? burst_rate : std::max(options.frequency, default_frequency);
    for (const Event& event : options.events) {
        const std::uint32_t type = event.encodings.front().type;
        const bool bursts = event.period != 0 || type == PERF_TYPE_TRACEPOINT || type == PERF_TYPE_BREAKPOINT;
        rate += bursts ? burst_rate : std::max(event.frequency, usual);
    }
    const std::uint64_t tenth_of_a_second =
        std::min<std::uint64_t>(std::max(rate, usual), 1'000'000) * (stack_dump_bytes(options) + 512) / 10;
    const std::size_t share = std::bit_floor((std::size_t{512} << 20) / cpu_count);
    return std::max<std::size_t>(512 << 10,
                                 std::min({std::bit_ceil(tenth_of_a_second), share, std::size_t{32} << 20}));
}

void check(const RecordOptions& options) {
    const auto refuse = [](const std::string& cause, const std::string& remedy) {
        throw Error(ErrorCode::invalid_argument, cause, remedy);
    };
    if (options.frequency != 0 && options.period != 0)
        refuse("both a frequency and a period were given", "Give one of them.");
    if (options.stack_bytes == 0 || options.stack_bytes > RecordOptions::most_stack_bytes) {
        refuse(fmt::format("cannot copy {} bytes of stack", options.stack_bytes),
               fmt::format("Ask for 8 to {}.", RecordOptions::most_stack_bytes));
    }
    if (options.ring_pages > most_ring_pages) {
        refuse(fmt::format("rings of {} pages are too large", options.ring_pages),
               fmt::format("Ask for at most {}.", most_ring_pages));
    }
    for (const Event& event : options.events) {
        if (event.encodings.empty() || event.encodings.front().uncore) {
            refuse(fmt::format("'{}' can be counted but not sampled", event.name), "Use it with prof stat.");
        }
    }
}

}  // namespace prof::recorder
