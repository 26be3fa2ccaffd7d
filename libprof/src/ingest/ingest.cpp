#include "ingest/ingest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace prof::ingest {
namespace {

constexpr std::size_t samples_per_batch = 4096;
// Code is the bulk of a large program's recording, so what is kept grows with the samples.
constexpr std::uint64_t least_code_budget = 96 << 10;
constexpr std::uint64_t code_budget_per_sample = 4;

}  // namespace

SampledEvent describe_event(const perf_event_attr& attributes) {
    const bool is_clock =
        attributes.type == PERF_TYPE_SOFTWARE &&
        (attributes.config == PERF_COUNT_SW_CPU_CLOCK || attributes.config == PERF_COUNT_SW_TASK_CLOCK);
    return {.unit = is_clock ? "ns" : "",
            .frequency = attributes.freq != 0 ? attributes.sample_freq : 0,
            .period = attributes.freq != 0 ? 0 : attributes.sample_period,
            .type = attributes.type,
            .config = attributes.config,
            .sample_type = attributes.sample_type};
}

Ingest::Ingest(const Options& options, SampleSink& sink)
    : options_(options),
      sink_(sink),
      catalog_(profile_, options.live, options.search, options.lines ? &lines_ : nullptr) {}

void Ingest::add_source(const perf_event_attr& attributes, std::span<const std::uint64_t> ids, EventId event,
                        Role role) {
    if (!batch_.empty()) send_batch();  // The columns may change.
    decoder_.add_source(attributes, ids);
    sources_.add({event, role});
    fields_ |= attributes.sample_type;
    if (role == Role::off_cpu) off_cpu_event_ = event;
}

void Ingest::add_record(base::Bytes bytes, const std::shared_ptr<const void>& owner) {
    wire::Record record{0, bytes.data(), {}, static_cast<std::uint32_t>(bytes.size())};
    try {
        if (bytes.size() < sizeof(perf_event_header))
            throw Error(ErrorCode::bad_format, "a record has no header");
        record.source = decoder_.source_of(bytes);
        record.time = decoder_.time_of(bytes, record.source);
        // A short-lived program's file may be gone by the time its map's turn comes.
        if (options_.live && wire::header_of(bytes).type == PERF_RECORD_MMAP2) {
            wire::Map map = wire::decode_map(bytes);
            map.time = record.time;
            if (!map.data) opened_early_[bytes.data()] = &catalog_.module_for(map);
        }
    } catch (const Error& error) {
        if (malformed_++ == 0) first_malformation_ = error.cause();
        return;
    }
    if (record.time == 0) {
        process(record);
    } else {
        order_.add(record, owner);
    }
}

void Ingest::end_round() {
    order_.end_round(process_);
}

void Ingest::release_until(std::uint64_t time) {
    order_.release_until(time, process_);
}

void Ingest::process(const wire::Record& record) {
    try {
        dispatch(record);
    } catch (const Error& error) {
        if (malformed_++ == 0) first_malformation_ = error.cause();
    }
    if (batch_.size() >= samples_per_batch && !catalog_.kernel().is_reading()) send_batch();
}

void Ingest::dispatch(const wire::Record& record) {
    const perf_event_header header = wire::header_of(record.bytes());
    switch (header.type) {
        case PERF_RECORD_SAMPLE:
            return add_sample(record);
        case PERF_RECORD_MMAP:
        case PERF_RECORD_MMAP2: {
            const auto early = opened_early_.extract(record.start);
            return add_map(wire::decode_map(record.bytes()), early ? early.mapped() : nullptr);
        }
        case PERF_RECORD_COMM:
            return tasks_.rename(wire::decode_comm(record.bytes()));
        case PERF_RECORD_FORK:
            return tasks_.fork(wire::decode_task_change(record.bytes()),
                               (header.misc & PERF_RECORD_MISC_FORK_EXEC) == 0);
        case PERF_RECORD_EXIT: {
            const wire::TaskChange change = wire::decode_task_change(record.bytes());
            if (change.pid == change.tid) catalog_.forget_generated_code(change.pid);
            return tasks_.exit(change, record.time);
        }
        case PERF_RECORD_SWITCH:
        case PERF_RECORD_SWITCH_CPU_WIDE:
            return add_switch(record);
        case PERF_RECORD_LOST:
        case PERF_RECORD_LOST_SAMPLES:
            return add_loss(record);
        case PERF_RECORD_THROTTLE:
            ++profile_.losses.throttled;
            return;
        default:
            return;
    }
}

void Ingest::add_map(const wire::Map& map, CodeModule* opened_early) {
    if (map.kernel) return catalog_.kernel().add_map(map);
    if (map.data) return;
    CodeModule& module = opened_early != nullptr ? *opened_early : catalog_.module_for(map);
    // perf makes up the vDSO's offset from its address.
    const std::uint64_t offset = map.path == "[vdso]" ? 0 : map.offset;
    tasks_.find(map.pid, map.pid).space->add({map.start, map.start + map.size, offset, &module});
}

void Ingest::add_loss(const wire::Record& record) {
    if (sources_[record.source].role != Role::tracking) {
        profile_.losses.kernel += wire::decode_lost(record.bytes());
    } else if (!std::exchange(lost_tracking_, true)) {
        profile_.notes.emplace_back(
            "The kernel lost records of maps and threads, so some samples may lack names or bear wrong ones. "
            "Record with larger rings (-m).");
    }
}

// Of the two copies of an event, the one that speaks first is believed.
bool Ingest::is_doubled(Task& task, const wire::Identity& identity, wire::SourceId source) const {
    if (!options_.threads_may_be_doubled) return false;
    const std::uint64_t key = base::pair_key(source, static_cast<std::uint32_t>(identity.cpu));
    return task.believed_ids.try_emplace(key, identity.id).first->second != identity.id;
}

void Ingest::add_sample(const wire::Record& record) {
    wire::Sample sample = decoder_.sample(record.bytes(), record.source);
    const perf_event_attr& attributes = decoder_.attributes(record.source);
    const Source& source = sources_[record.source];
    Task& task = tasks_.find(sample.pid, sample.tid);
    if (source.role == Role::tracking || is_doubled(task, sample, record.source)) return;
    if (source.role == Role::off_cpu && sample.tid == 0) return;  // An idle CPU waits for nothing.
    const StackId stack = stacks_.build(sample, attributes, task);
    const LocationId leaf = profile_.stacks[stack].location;
    const std::uint64_t load_bias = sample.ip - profile_.locations[leaf].address;
    if (source.role == Role::off_cpu) {
        task.wait = Wait{sample.time, sample.cpu, stack, load_bias};
        return;
    }
    if (options_.code) {
        self_samples_.resize(profile_.locations.size());
        ++self_samples_[index(leaf)];
    }
    if (sample.counters.empty()) return emit(sample, task, source.event, stack, load_bias);

    // Each counter that was read gives a sample, for its increase. An inherited one counts per thread.
    auto& previous = attributes.inherit != 0 ? task.counter_values : counter_values_;
    decoder_.counters(sample, record.source, counters_);
    for (const wire::CounterValue& counter : counters_) {
        const wire::SourceId member = counter.id != 0 ? decoder_.source_of_id(counter.id) : record.source;
        const std::uint64_t before = std::exchange(previous[counter.id], counter.value);
        sample.period = counter.value - before;
        if (member != none<wire::SourceId> && counter.value > before)
            emit(sample, task, sources_[member].event, stack, load_bias);
    }
}

void Ingest::add_switch(const wire::Record& record) {
    if (sources_[record.source].role != Role::off_cpu) return;
    const wire::Identity identity = decoder_.trailer(record.bytes(), record.source);
    const std::uint16_t misc = wire::header_of(record.bytes()).misc;
    Task& task = tasks_.find(identity.pid, identity.tid);
    if ((misc & PERF_RECORD_MISC_SWITCH_OUT) == 0) return end_wait(task, identity.time);
    // A thread that was preempted is not blocked, and one that has exited waits for nothing.
    if ((misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 || identity.tid <= 0 || task.exited_at != 0)
        return task.wait.reset();
    // The sample comes just before. An older one belongs to a wait whose end was lost.
    constexpr std::uint64_t longest_switch_ns = 50'000'000;
    if (!task.wait || task.wait->cpu != identity.cpu ||
        identity.time - task.wait->since > longest_switch_ns) {
        task.wait = Wait{identity.time, identity.cpu, stacks_.placeholder("[off-cpu]")};
    }
}

void Ingest::end_wait(Task& task, std::uint64_t time) {
    const auto wait = std::exchange(task.wait, std::nullopt);
    if (!wait || time <= wait->since) return;
    wire::Sample sample;
    sample.time = wait->since;
    sample.cpu = wait->cpu;
    sample.period = time - wait->since;
    emit(sample, task, off_cpu_event_, wait->stack, wait->load_bias);
}

void Ingest::emit(const wire::Sample& sample, Task& task, EventId event, StackId stack,
                  std::uint64_t load_bias) {
    batch_.time.push_back(sample.time);
    batch_.event.push_back(event);
    batch_.thread.push_back(tasks_.row_of(task));
    batch_.cpu.push_back(sample.cpu);
    batch_.period.push_back(sample.period);
    batch_.stack.push_back(stack);
    batch_.load_bias.push_back(load_bias);
    if ((fields_ & PERF_SAMPLE_ADDR) != 0) batch_.data_address.push_back(sample.data_address);
    if ((fields_ & PERF_SAMPLE_DATA_SRC) != 0) batch_.data_source.push_back(sample.data_source);
    if ((fields_ & PERF_SAMPLE_WEIGHT_TYPE) != 0) batch_.weight.push_back(sample.weight);
    if ((fields_ & PERF_SAMPLE_WEIGHT_STRUCT) != 0)
        batch_.instruction_latency.push_back(sample.instruction_latency);
    if ((fields_ & PERF_SAMPLE_RAW) != 0) batch_.payload.push_back(sample.raw);
    if ((fields_ & PERF_SAMPLE_BRANCH_STACK) == 0) return;
    branches_.clear();
    for (base::Cursor cursor(sample.branches); !cursor.empty();) {
        const auto entry = cursor.read<perf_branch_entry>();
        branches_.push_back({stacks_.locate(task, entry.from), stacks_.locate(task, entry.to),
                             entry.mispred != 0, entry.predicted != 0,
                             static_cast<std::uint16_t>(entry.cycles)});
    }
    batch_.branches.push_back(branches_);
}

void Ingest::send_batch() {
    catalog_.kernel().name_locations();
    lines_.exchange(describer_);
    sink_.consume(profile_, batch_);
    batch_.clear();
}

void Ingest::flush() {
    if (catalog_.refresh_generated_code(false)) stacks_.forget_addresses();
    send_batch();
}

void Ingest::keep_hot_code(symbolize::LineFinder& finder) {
    struct Heat {
        std::uint64_t samples = 0;
        const binary::Binary* binary = nullptr;
    };
    std::map<FunctionId, Heat> heat;
    std::uint64_t samples = 0;
    for (std::uint32_t row = 0; row < self_samples_.size(); ++row) {
        samples += self_samples_[row];
        const CodeModule* module = self_samples_[row] != 0 ? stacks_.module_of(LocationId{row}) : nullptr;
        if (module == nullptr || module->binary() == nullptr) continue;
        Heat& function = heat[profile_.locations[LocationId{row}].function];
        function = {function.samples + self_samples_[row], module->binary()};
    }
    std::vector<std::pair<FunctionId, Heat>> hottest(heat.begin(), heat.end());
    std::stable_sort(hottest.begin(), hottest.end(), [](const auto& one, const auto& other) {
        return one.second.samples > other.second.samples;
    });
    const std::uint64_t budget = std::max(least_code_budget, samples * code_budget_per_sample);
    std::uint64_t spent = 0;
    for (const auto& [function, its] : hottest) {
        if (spent < budget) spent += describer_.add_code(function, *its.binary, finder);
    }
}

Profile Ingest::finish(std::uint64_t end_time) {
    release_until(UINT64_MAX);
    tasks_.for_each([&](Task& task) { end_wait(task, end_time); });
    catalog_.refresh_generated_code(true);
    symbolize::LineFinder& finder = lines_.finish(describer_);
    keep_hot_code(finder);
    if (binary::Image::ran_out_of_descriptors()) {
        profile_.notes.emplace_back(
            "Some binaries could not be opened, so names and stacks are missing. Raise the limit on open "
            "files (ulimit -n).");
    }
    if (malformed_ > 0) {
        profile_.complete = false;
        profile_.notes.push_back(fmt::format("{} malformed record{} skipped: {}.", malformed_,
                                             malformed_ == 1 ? " was" : "s were", first_malformation_));
    }
    send_batch();
    return std::move(profile_);
}

}  // namespace prof::ingest
