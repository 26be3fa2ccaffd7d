#pragma once

#include <prof/import.hpp>
#include <prof/samples.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "ingest/line_worker.hpp"
#include "ingest/module_catalog.hpp"
#include "ingest/stack_builder.hpp"
#include "ingest/tasks.hpp"
#include "wire/order.hpp"

namespace prof::ingest {

enum class Role : std::uint8_t {
    samples,
    tracking,  ///< Only maps and tasks.
    off_cpu,   ///< Context switches, with a sample as a thread leaves where that is permitted.
};

struct Options : ImportOptions {
    /// The processes are running now, and times are CLOCK_MONOTONIC's.
    bool live = false;
    /// A thread that is born while prof attaches may get each event twice, by inheritance and directly.
    bool threads_may_be_doubled = false;
};

/// Records in, samples and tables out. Belongs to one thread at a time.
class Ingest {
public:
    Ingest(const Options& options, SampleSink& sink);

    Profile& profile() noexcept { return profile_; }
    ModuleCatalog& catalog() noexcept { return catalog_; }
    const wire::Decoder& decoder() const noexcept { return decoder_; }
    const UnwindStatistics& statistics() const noexcept { return stacks_.statistics(); }

    /// Several sources may feed one event, as on a hybrid CPU. `event` is none for tracking.
    void add_source(const perf_event_attr& attributes, std::span<const std::uint64_t> ids, EventId event,
                    Role role);
    /// For what was running before the first record.
    void add_running_thread(const wire::Comm& thread) { tasks_.rename(thread); }
    void add_running_map(const wire::Map& map) { add_map(map, nullptr); }

    void add_record(base::Bytes record, const std::shared_ptr<const void>& owner);
    void end_round();
    void release_until(std::uint64_t time);
    /// Passes on the samples that are ready, and brings lines and generated code's names up to date.
    void flush();
    /// Waits that have not ended by `end_time` count up to then.
    Profile finish(std::uint64_t end_time = 0);

private:
    struct Source {
        EventId event;
        Role role;
    };
    void process(const wire::Record& record);
    void dispatch(const wire::Record& record);
    void add_map(const wire::Map& map, CodeModule* opened_early);
    void add_sample(const wire::Record& record);
    void add_switch(const wire::Record& record);
    void add_loss(const wire::Record& record);
    bool is_doubled(Task& task, const wire::Identity& identity, wire::SourceId source) const;
    void emit(const wire::Sample& sample, Task& task, EventId event, StackId stack, std::uint64_t load_bias);
    void end_wait(Task& task, std::uint64_t time);
    void send_batch();
    void keep_hot_code(symbolize::LineFinder& finder);

    Options options_;
    SampleSink& sink_;
    Profile profile_;
    LineWorker lines_;
    symbolize::Describer describer_{profile_};
    ModuleCatalog catalog_;
    StackBuilder stacks_{profile_, catalog_};
    Tasks tasks_{profile_};
    wire::Decoder decoder_;
    wire::TimeOrder order_;
    wire::TimeOrder::Handler process_ = [this](const wire::Record& record) { process(record); };
    Table<wire::SourceId, Source> sources_;
    std::uint64_t fields_ = 0;  ///< Of all sources together: which optional columns there are.
    EventId off_cpu_event_ = none<EventId>;
    std::unordered_map<const std::uint8_t*, CodeModule*> opened_early_;  ///< By map record.
    std::unordered_map<std::uint64_t, std::uint64_t> counter_values_;
    std::vector<std::uint32_t> self_samples_;  ///< By location.
    SampleBatch batch_;
    std::vector<wire::CounterValue> counters_;
    std::vector<Branch> branches_;
    std::uint64_t malformed_ = 0;
    std::string first_malformation_;
    bool lost_tracking_ = false;
};

/// The part of an event's row that its attributes tell.
SampledEvent describe_event(const perf_event_attr& attributes);

}  // namespace prof::ingest
