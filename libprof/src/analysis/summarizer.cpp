#include <prof/analysis.hpp>

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <tuple>
#include <unordered_map>

#include "analysis/cells.hpp"
#include "analysis/filter.hpp"
#include "analysis/label_tree.hpp"
#include "analysis/merge.hpp"

namespace prof {
namespace {

using namespace analysis;

// What the sort keys need to be told apart.
struct Distinctions {
    explicit Distinctions(std::span<const SortKey> keys) {
        for (const SortKey key : keys) {
            threads |= key == SortKey::pid || key == SortKey::tid;
            cpu |= key == SortKey::cpu;
            if (key == SortKey::data_address) address_bits |= UINT64_MAX;
            if (key == SortKey::data_cacheline) address_bits |= -cacheline_size;
            if (key == SortKey::data_page) address_bits |= -page_size;
            source |= key == SortKey::memory_level || key == SortKey::tlb || key == SortKey::snoop;
            weight |= key == SortKey::latency;
            branches |= is_branch_key(key);
            branch_cycles |= key == SortKey::branch_cycles;
        }
    }

    bool any_detail() const noexcept { return cpu || address_bits != 0 || source || weight; }

    SampleDetail detail(const SampleBatch& batch, std::size_t row) const {
        SampleDetail detail;
        if (cpu) detail.cpu = batch.cpu[row];
        if (!batch.data_address.empty()) detail.data_address = batch.data_address[row] & address_bits;
        if (source && !batch.data_source.empty()) detail.data_source = batch.data_source[row];
        if (weight && !batch.weight.empty()) detail.weight = batch.weight[row];
        return detail;
    }

    bool threads = false;
    bool cpu = false;
    std::uint64_t address_bits = 0;
    bool source = false;
    bool weight = false;
    bool branches = false;
    bool branch_cycles = false;
};

// A Summary while it grows.
class Sums {
public:
    Sums() { detail({}); }

    DetailId detail(const SampleDetail& detail) {
        const Branch& branch = detail.branch;
        const auto [entry, added] = details_.try_emplace(
            {detail.cpu, detail.data_address, detail.data_source, detail.weight, branch.from, branch.to,
             branch.mispredicted, branch.predicted, branch.cycles});
        if (added) entry->second = summary.details.add(detail);
        return entry->second;
    }

    ThreadId first_named(const std::string& name, ThreadId thread) {
        return threads_.try_emplace(name, thread).first->second;
    }

    void add(EventId event, ThreadId thread, StackId stack, DetailId detail, std::uint64_t samples,
             std::uint64_t period) {
        if (index(stack) >= latest_.size())
            latest_.resize(std::size_t{index(stack)} + 1, none<std::uint32_t>);
        std::uint32_t& row = latest_[index(stack)];
        if (row == none<std::uint32_t> || summary.sums[row].event != event ||
            summary.sums[row].thread != thread || summary.sums[row].detail != detail) {
            const std::uint32_t context =
                contexts_.number(sources_.number(index(event), index(thread)), index(detail));
            row = rows_.intern(base::pair_key(context, stack), [&] {
                summary.sums.push_back({event, thread, stack, detail, {}});
                return static_cast<std::uint32_t>(summary.sums.size() - 1);
            });
        }
        summary.sums[row].cost += {samples, period};
    }

    Summary summary;

private:
    using DetailKey = std::tuple<std::int32_t, std::uint64_t, std::uint64_t, std::uint64_t, LocationId,
                                 LocationId, bool, bool, std::uint16_t>;
    std::unordered_map<DetailKey, DetailId, boost::hash<DetailKey>> details_;
    std::unordered_map<std::string, ThreadId> threads_;
    Pairs sources_;
    Pairs contexts_;
    base::IdMap<std::uint32_t> rows_;
    std::vector<std::uint32_t> latest_;  // By stack: the row last added to, which mostly saves the look-ups.
};

// `passes(event, thread, stack)` says which samples stay.
template <class Passes>
void keep_only(Summary& summary, Passes passes) {
    std::erase_if(summary.sums,
                  [&](const SampleSum& sum) { return !passes(sum.event, sum.thread, sum.stack); });
    const SampleBatch all = std::exchange(summary.samples, {});
    for (std::size_t row = 0; row < all.size(); ++row) {
        if (passes(all.event[row], all.thread[row], all.stack[row])) summary.samples.append(all, row);
    }
}

// Sums one input.
class InputSummer {
public:
    explicit InputSummer(const SummaryOptions& options) : options_(options), apart_(options.keys) {
        const auto& times = options.filter.times;
        needs_end_ = std::any_of(times.begin(), times.end(), [](const TimeRange& range) {
            return range.unit == TimeRange::Unit::millionths;
        });
    }

    void consume(const Profile& profile, const SampleBatch& batch) {
        for (const std::uint64_t time : batch.time) {
            if (time == 0) continue;
            first_time_ = std::min(first_time_, time);
            last_time_ = std::max(last_time_, time);
        }
        if (needs_end_) {
            held_.consume(profile, batch);
        } else {
            add(profile, batch);
        }
    }

    Summary finish(Profile profile) {
        add(profile, held_.samples());
        Summary& summary = sums_.summary;
        const Filter& filter = options_.filter;
        // The names of events, threads and functions are final only now.
        if (!filter.events.empty() || !filter.comms.empty() || !filter.dsos.empty() ||
            !filter.symbols.empty()) {
            std::vector<bool> events;
            for (const SampledEvent& event : profile.events) events.push_back(is_selected(filter, event));
            const CodeFilter code(filter, profile, options_.keys);
            keep_only(summary, [&](EventId event, ThreadId thread, StackId stack) {
                return events[index(event)] && has_selected_name(filter, profile.threads[thread]) &&
                       code.passes(profile.stacks[stack].location);
            });
        }
        summary.duration = last_time_ > first_time_ ? last_time_ - first_time_ : 0;
        summary.profile = std::move(profile);
        return std::move(summary);
    }

private:
    void judge_new_rows(const Profile& profile) {
        auto& events = sums_.summary.events;
        while (events.size() < profile.events.size()) events.add({});
        while (threads_.size() < profile.threads.size()) {
            const ThreadId id{threads_.size()};
            const Thread& thread = profile.threads[id];
            if (!has_selected_ids(options_.filter, thread)) {
                threads_.add(none<ThreadId>);
            } else {
                threads_.add(apart_.threads ? id : sums_.first_named(thread.name, id));
            }
        }
    }

    bool is_within(const TimeRange& range, std::uint64_t time) const {
        if (range.unit != TimeRange::Unit::clock) time -= std::min(time, first_time_);
        if (range.unit != TimeRange::Unit::millionths) return time >= range.first && time <= range.last;
        const auto whole = static_cast<double>(last_time_ > first_time_ ? last_time_ - first_time_ : 1);
        const auto part = static_cast<std::uint64_t>(static_cast<double>(time) / whole * 1e6);
        return part >= range.first && part <= range.last;
    }

    bool is_in_view(std::uint64_t time, int cpu) const {
        const auto& times = options_.filter.times;
        const auto& cpus = options_.filter.cpus;
        const auto holds_time = [&](const TimeRange& range) { return is_within(range, time); };
        return (times.empty() || std::any_of(times.begin(), times.end(), holds_time)) &&
               (cpus.empty() || std::find(cpus.begin(), cpus.end(), cpu) != cpus.end());
    }

    std::uint64_t period_of(const SampleBatch& batch, std::size_t row) const {
        if (!options_.by_latency) return batch.period[row];
        return batch.weight.empty() ? 0 : batch.weight[row];
    }

    void add(const Profile& profile, const SampleBatch& batch) {
        judge_new_rows(profile);
        for (std::size_t row = 0; row < batch.size(); ++row) {
            if (!is_in_view(batch.time[row], batch.cpu[row])) continue;
            const auto branches = batch.branches.empty() ? std::span<const Branch>() : batch.branches[row];
            const std::uint64_t period = period_of(batch, row);
            const Cost cost = apart_.branches ? Cost{branches.size(), branches.size()} : Cost{1, period};
            sums_.summary.events[batch.event[row]].unfiltered += cost;
            const ThreadId thread = threads_[batch.thread[row]];
            if (thread == none<ThreadId>) continue;
            if (options_.keep_samples) {
                sums_.summary.samples.append(batch, row);
                sums_.summary.samples.period.back() = period;
            }
            if (!apart_.branches) {
                const DetailId detail =
                    apart_.any_detail() ? sums_.detail(apart_.detail(batch, row)) : DetailId{};
                sums_.add(batch.event[row], thread, batch.stack[row], detail, 1, period);
                continue;
            }
            SampleDetail detail = apart_.detail(batch, row);
            for (const Branch& branch : branches) {
                detail.branch = branch;
                if (!apart_.branch_cycles) detail.branch.cycles = 0;
                sums_.add(batch.event[row], thread, batch.stack[row], sums_.detail(detail), 1, 1);
            }
        }
    }

    const SummaryOptions& options_;
    Distinctions apart_;
    bool needs_end_ = false;
    SampleCollector held_;
    std::uint64_t first_time_ = UINT64_MAX;
    std::uint64_t last_time_ = 0;
    Table<ThreadId, ThreadId> threads_;  // The thread to sum under; none if filtered out.
    Sums sums_;
};

// Adds up the summaries of several inputs.
class SummaryMerger {
public:
    explicit SummaryMerger(bool threads_apart) : threads_apart_(threads_apart) {}

    void add(Summary input) {
        Summary& merged = sums_.summary;
        const IdMapping ids = profiles_.add(input.profile);
        merged.duration = std::max(merged.duration, input.duration);
        while (merged.events.size() < merged.profile.events.size()) merged.events.add({});
        for (std::uint32_t row = 0; row < input.events.size(); ++row) {
            merged.events[ids.events[EventId{row}]].unfiltered += input.events[EventId{row}].unfiltered;
        }
        Table<DetailId, DetailId> details;
        for (SampleDetail detail : input.details) {
            if (detail.branch.from != none<LocationId>) detail.branch = mapped(detail.branch, ids);
            details.add(sums_.detail(detail));
        }
        for (const SampleSum& sum : input.sums) {
            ThreadId thread = ids.threads[sum.thread];
            if (!threads_apart_) thread = sums_.first_named(merged.profile.threads[thread].name, thread);
            sums_.add(ids.events[sum.event], thread, ids.stacks[sum.stack], details[sum.detail],
                      sum.cost.samples, sum.cost.period);
        }
        add_samples(input.profile, input.samples, ids);
    }

    Summary finish() { return std::move(sums_.summary); }

private:
    static Branch mapped(Branch branch, const IdMapping& ids) {
        branch.from = ids.locations[branch.from];
        branch.to = ids.locations[branch.to];
        return branch;
    }

    void add_samples(const Profile& profile, SampleBatch& samples, const IdMapping& ids) {
        const auto branches = std::exchange(samples.branches, {});
        for (std::size_t row = 0; row < branches.size(); ++row) {
            std::vector<Branch> cell;
            for (const Branch& branch : branches[row]) cell.push_back(mapped(branch, ids));
            samples.branches.push_back(cell);
        }
        for (std::size_t row = 0; row < samples.size(); ++row) {
            const LocationId location = profile.stacks[samples.stack[row]].location;
            samples.load_bias[row] += profile.locations[location].address -
                                      sums_.summary.profile.locations[ids.locations[location]].address;
            samples.event[row] = ids.events[samples.event[row]];
            samples.thread[row] = ids.threads[samples.thread[row]];
            samples.stack[row] = ids.stacks[samples.stack[row]];
            sums_.summary.samples.append(samples, row);
        }
    }

    bool threads_apart_;
    Sums sums_;
    ProfileMerger profiles_{sums_.summary.profile};
};

}  // namespace

struct Summarizer::State {
    SummaryOptions options;
    std::unique_ptr<InputSummer> input;
    std::uint32_t inputs = 0;
    Summary only_input;  // A single input needs no merging, and keeps its ids.
    std::unique_ptr<SummaryMerger> merger;
};

Summarizer::Summarizer(SummaryOptions options) : state_(std::make_unique<State>()) {
    state_->options = std::move(options);
    state_->input = std::make_unique<InputSummer>(state_->options);
}

Summarizer::~Summarizer() = default;

void Summarizer::consume(const Profile& profile, const SampleBatch& batch) {
    state_->input->consume(profile, batch);
}

void Summarizer::end_input(Profile profile) {
    State& state = *state_;
    Summary summary = state.input->finish(std::move(profile));
    state.input = std::make_unique<InputSummer>(state.options);
    if (++state.inputs == 1) {
        state.only_input = std::move(summary);
        return;
    }
    if (!state.merger) {
        state.merger = std::make_unique<SummaryMerger>(Distinctions(state.options.keys).threads);
        state.merger->add(std::exchange(state.only_input, {}));
    }
    state.merger->add(std::move(summary));
}

Summary Summarizer::finish() {
    Summary summary = state_->merger ? state_->merger->finish() : std::move(state_->only_input);
    summary.filter = state_->options.filter;
    summary.keys = state_->options.keys;
    summary.inputs = state_->inputs;
    for (std::uint32_t row = 0; row < summary.events.size(); ++row) {
        SampledEvent& event = summary.profile.events[EventId{row}];
        summary.events[EventId{row}].selected = is_selected(summary.filter, event);
        if (state_->options.by_latency) event.unit = "cycles";
    }
    for (const SampleSum& sum : summary.sums) {
        EventSummary& event = summary.events[sum.event];
        event.cost += sum.cost;
        event.stack_ends[static_cast<std::size_t>(summary.profile.stacks[sum.stack].end)] += sum.cost.samples;
    }
    return summary;
}

}  // namespace prof
