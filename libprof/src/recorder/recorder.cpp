#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <prof/recorder.hpp>

#include <algorithm>
#include <ctime>

#include "base/thread.hpp"
#include "recorder/event_set.hpp"
#include "recorder/machine.hpp"
#include "recorder/record_queue.hpp"

namespace prof {
namespace {

using recorder::RecordQueue;

constexpr std::uint64_t millisecond = 1'000'000;
constexpr std::size_t queue_bytes = 48 << 20;
// These add up to less than a second, which is all that a crash may cost.
constexpr int drain_interval_ms = 50;
constexpr std::uint64_t write_lag = 10 * millisecond;  // From a record's time until it shows in its ring.
constexpr std::uint64_t sink_interval = 100 * millisecond;
constexpr std::uint64_t file_interval = 700 * millisecond;

std::uint64_t now(clockid_t clock = CLOCK_MONOTONIC) {
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<std::uint64_t>(time.tv_sec) * 1000 * millisecond +
           static_cast<std::uint64_t>(time.tv_nsec);
}

/// Counts what passes to the user's sink.
struct Tally : SampleSink {
    explicit Tally(SampleSink& next) : next(next) {}

    void consume(const Profile& profile, const SampleBatch& batch) override {
        status.samples += batch.size();
        for (const StackId stack : batch.stack) {
            status.whole_stacks += profile.stacks[stack].end == StackEnd::root ? 1 : 0;
            status.truncated_stacks += is_truncated(profile.stacks[stack].end) ? 1 : 0;
        }
        next.consume(profile, batch);
    }

    SampleSink& next;
    RecordStatus status;
};

ingest::Options ingest_options(const recorder::EventSet& events, const RecordOptions& options) {
    return {
        {.lines = true, .code = true}, true, !events.running_pids().empty() && !options.target.has_cpus()};
}

}  // namespace

/// The reader thread only drains the rings into the queue. The ingest thread owns `ingest`, `tally` and the
/// sink until it is joined.
struct Recorder::State {
    State(const RecordOptions& options, SampleSink& sink, RecordingWriter* file, const Command* command);
    ~State() { join(); }

    void read_rings();
    void ingest_records();
    void share_status();
    void join();
    template <class Work>
    void guarded(Work work) noexcept;

    RecordingWriter* file;
    recorder::EventSet events;
    std::optional<RecordQueue> queue;  ///< Outlives `ingest`, which holds its blocks.
    Tally tally;
    ingest::Ingest ingest;
    base::Descriptor stop_signal{eventfd(0, EFD_CLOEXEC)};
    std::uint64_t enable_at = 0;  ///< 0 once enabled.
    std::uint64_t stopped_at = 0;

    mutable std::mutex mutex;  ///< Guards these two.
    RecordStatus shared_status;
    std::exception_ptr failure;

    std::thread reader_thread;
    std::thread ingest_thread;
};

Recorder::State::State(const RecordOptions& options, SampleSink& sink, RecordingWriter* file,
                       const Command* command)
    : file(file), events(options, command), tally(sink), ingest(ingest_options(events, options), tally) {
    if (!stop_signal) throw base::system_error("cannot start the recorder", errno);
    ingest.profile().origin = recorder::describe_origin(options.target, command);
    events.introduce(ingest);
    const auto hidden = std::count_if(events.running_pids().begin(), events.running_pids().end(),
                                      [&](int pid) { return !recorder::introduce_process(pid, ingest); });
    if (hidden > 0) {
        ingest.profile().notes.push_back(fmt::format(
            "The maps of {} running processes could not be read, so their code is [unknown]. Record as root.",
            hidden));
    }
    queue.emplace(ingest.decoder(), queue_bytes);
    if (options.delay_ms > 0) enable_at = now() + options.delay_ms * millisecond;
    reader_thread = base::start_thread("prof-reader", [this] {
        guarded([this] { read_rings(); });
        queue->publish(0, true);
    });
    try {
        ingest_thread = base::start_thread("prof-ingest", [this] { guarded([this] { ingest_records(); }); });
    } catch (...) {
        join();
        throw;
    }
    if (options.delay_ms == 0 && !events.starts_at_exec()) events.enable();
}

template <class Work>
void Recorder::State::guarded(Work work) noexcept {
    try {
        work();
    } catch (...) {
        events.disable();
        const std::lock_guard lock(mutex);
        if (!failure) failure = std::current_exception();
    }
}

void Recorder::State::read_rings() {
    // Where it is permitted, this keeps the rings drained on a machine whose CPUs are all busy.
    setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), -15);
    std::vector<pollfd> waits{{stop_signal.get(), POLLIN, 0}};
    for (const recorder::MappedRing& ring : events.rings().rings())
        waits.push_back({ring.descriptor(), POLLIN, 0});
    const std::function<void(base::Bytes)> add = [this](base::Bytes record) { queue->add(record); };
    for (bool last = false; !last;) {
        const std::uint64_t until_enable =
            enable_at != 0 ? enable_at - std::min(enable_at, now()) : UINT32_MAX;
        poll(waits.data(), waits.size(),
             std::min(drain_interval_ms, static_cast<int>(until_enable / millisecond) + 1));
        last = waits.front().revents != 0;
        const std::uint64_t started = now();
        if (enable_at != 0 && started >= enable_at && !last) {
            events.enable();
            enable_at = 0;
        }
        // The thread that made the rings may exit; they still fill, but would wake us for ever.
        for (pollfd& wait : waits) wait.fd = (wait.revents & POLLHUP) != 0 ? -1 : wait.fd;
        for (recorder::MappedRing& ring : events.rings().rings()) {
            if (last || !queue->reserve_is_spent()) ring.ring().drain(add);
        }
        queue->publish(started - write_lag, false);
    }
}

void Recorder::State::ingest_records() {
    std::uint64_t sink_due = now() + sink_interval;
    std::uint64_t file_due = now() + file_interval;
    for (bool last = false; !last;) {
        RecordQueue::Delivery delivery = queue->take(std::chrono::milliseconds(drain_interval_ms));
        last = delivery.last;
        for (const RecordQueue::Parcel& parcel : delivery.parcels) {
            for (base::Cursor records(parcel.records); !records.empty();) {
                ingest.add_record(records.take(wire::header_of(records.rest()).size), parcel.owner);
            }
        }
        delivery.parcels.clear();
        ingest.release_until(last ? UINT64_MAX : delivery.complete_until);
        const std::uint64_t time = now();
        if (!last && time < sink_due && time < file_due) continue;
        sink_due = time + sink_interval;
        ingest.profile().losses.dropped = queue->dropped();
        ingest.profile().losses.shortened = queue->shortened();
        ingest.flush();
        tally.status.ingest_cpu_ns = now(CLOCK_THREAD_CPUTIME_ID);
        tally.status.losses = ingest.profile().losses;
        share_status();
        if (last || time < file_due) continue;
        file_due = time + file_interval;
        if (file != nullptr) file->flush(ingest.profile());
    }
}

void Recorder::State::share_status() {
    tally.status.frames = ingest.statistics().look_ups;
    tally.status.rule_cache_misses = ingest.statistics().cache_misses;
    const std::lock_guard lock(mutex);
    shared_status = tally.status;
}

void Recorder::State::join() {
    if (!reader_thread.joinable()) return;
    events.disable();
    stopped_at = now();
    eventfd_write(stop_signal.get(), 1);
    reader_thread.join();
    if (ingest_thread.joinable()) ingest_thread.join();
}

Recorder::Recorder(const RecordOptions& options, SampleSink& sink, const Command* command)
    : state_(std::make_unique<State>(options, sink, nullptr, command)) {}

Recorder::Recorder(const RecordOptions& options, RecordingWriter& file, const Command* command)
    : state_(std::make_unique<State>(options, file, &file, command)) {}

Recorder::~Recorder() = default;

const std::vector<std::string>& Recorder::adjustments() const noexcept {
    return state_->events.adjustments();
}

RecordStatus Recorder::status() const {
    const std::lock_guard lock(state_->mutex);
    RecordStatus status = state_->shared_status;
    status.losses.dropped = state_->queue->dropped();  // Also while a stalled sink holds up the rest.
    status.failed = state_->failure != nullptr;
    return status;
}

Profile Recorder::stop() {
    State& state = *state_;
    if (!state.reader_thread.joinable())
        throw Error(ErrorCode::invalid_argument, "the recorder was already stopped");
    state.join();
    if (state.failure) std::rethrow_exception(state.failure);
    Losses& losses = state.ingest.profile().losses;
    losses.kernel = std::max(losses.kernel, state.events.lost_samples());
    Profile profile = state.ingest.finish(state.stopped_at);
    state.tally.status.losses = profile.losses;
    state.share_status();
    if (state.file != nullptr) state.file->finish(profile);
    return profile;
}

}  // namespace prof
