#include "recorder/event_set.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <set>

#include "events/attributes.hpp"
#include "kernel/refusal.hpp"
#include "kernel/system.hpp"
#include "recorder/sampling.hpp"

namespace prof::recorder {
namespace {

using ingest::Role;

constexpr std::string_view off_cpu_name = "offcpu-time";
// Threads born after a scan inherit their parent's events, so only those of parents not yet reached are
// missed.
constexpr int most_thread_scans = 16;

bool can_sample(const Event& event) {
    perf_event_attr attr = events::attributes_of(event, event.encodings.front());
    attr.disabled = 1;
    attr.sample_period = 1'000'000;
    return kernel::open_event(attr, event.modifiers, {0}).outcome != kernel::Outcome::not_supported;
}

bool happens_only_in_kernel(const Event& event) {
    return events::is_generic(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           events::is_generic(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS);
}

}  // namespace

EventSet::EventSet(RecordOptions options, const Command* command)
    : options_(std::move(options)), launched_(command != nullptr && options_.target.empty()) {
    check(options_);
    kernel::raise_descriptor_limit();
    Target& target = options_.target;
    if (target.empty() && !launched_) target.pids = {getpid()};
    options_.inherit &= launched_ || !target.pids.empty();
    choose_events();

    // A map made on one CPU matters on all the others.
    tracking_.cpus = kernel::online_cpus();
    const std::vector<int> cpus = target.has_cpus() ? kernel::cpus_of(target) : tracking_.cpus;
    make_rings(tracking_.cpus, cpus);
    perf_event_attr& tracking =
        tracking_.members.emplace_back(Source{0, Role::tracking, tracking_attributes()}).attributes;
    tracking.inherit = !target.has_cpus();
    tracking.disabled = tracking.enable_on_exec = launched_;
    for (const auto group : events::groups_of(options_.events)) plan_group(group, cpus);

    if (launched_) {
        open_on(command->pid(), true);
    } else if (target.has_cpus()) {
        open_on(-1, true);
        running_pids_ = kernel::all_pids();
    } else {
        attach();
    }
    if (std::find(user_space_only_.begin(), user_space_only_.end(), true) != user_space_only_.end()) {
        fallback_ += (fallback_.empty() ? "" : " ") + kernel::user_space_only_note();
    }
    if (!fallback_.empty()) adjustments_.insert(adjustments_.begin(), fallback_);
    adjustments_.insert(adjustments_.end(), notes_.begin(), notes_.end());
}

void EventSet::choose_events() {
    if (options_.events.empty()) {
        options_.events = parse_events("cycles");
        if (!can_sample(options_.events.front())) {
            options_.events = parse_events("cpu-clock");
            fallback_ = "Sampling cpu-clock, as this machine has no cycle counter to sample.";
        }
    }
    if (options_.off_cpu) {
        Event& switches = options_.events.emplace_back(parse_events("context-switches").front());
        switches.name = off_cpu_name;
        switches.period = 1;
    }
    user_space_only_.resize(options_.events.size());
}

void EventSet::make_rings(const std::vector<int>& tracking_cpus, const std::vector<int>& sampling_cpus) {
    const std::size_t wanted = wanted_ring_bytes(options_, sampling_cpus.size());
    const std::size_t bytes =
        rings_.emplace(options_.events.front().name, tracking_cpus, sampling_cpus, wanted).sample_bytes();
    constexpr std::size_t comfortable_ring = 2 << 20;
    if (bytes < wanted && (options_.ring_pages != 0 || bytes < comfortable_ring)) {
        adjustments_.push_back(
            fmt::format("Rings hold {} KiB instead of {} KiB, for the limit on locked memory. If samples are "
                        "lost, raise it (ulimit -l).",
                        bytes >> 10, wanted >> 10));
    }
    if (stack_dump_bytes(options_) > bytes / 4) {
        options_.stack_bytes = static_cast<std::uint32_t>(bytes / 4);
        adjustments_.push_back(fmt::format("Copying {} bytes of stack, so that samples fit in the rings.",
                                           options_.stack_bytes));
    }
}

void EventSet::plan_group(std::span<const Event> events, const std::vector<int>& cpus) {
    const bool leader_reads = std::any_of(events.begin(), events.end(),
                                          [](const Event& event) { return event.modifiers.sample_read; });
    for (const events::Placement& placement : events::placements_of(events)) {
        Group& group = groups_.emplace_back();
        std::copy_if(cpus.begin(), cpus.end(), std::back_inserter(group.cpus),
                     [&](int cpu) { return placement.runs_on(cpu); });
        for (std::size_t member = 0; member < events.size(); ++member) {
            if (placement.encodings[member] == nullptr) continue;
            Source source{static_cast<std::size_t>(&events[member] - options_.events.data())};
            perf_event_attr& attr = source.attributes =
                events::attributes_of(events[member], *placement.encodings[member]);
            RecordOptions its = options_;
            if (options_.off_cpu && source.event + 1 == options_.events.size()) {
                source.role = Role::off_cpu;
                attr.context_switch = 1;
                its.branches = false;
            }
            ask_for_samples(attr, events[member], its, adjustments_);
            attr.inherit = options_.inherit;
            attr.disabled = group.members.empty();
            attr.enable_on_exec = group.members.empty() && starts_at_exec();
            if (leader_reads && group.members.empty()) {
                attr.sample_type |= PERF_SAMPLE_READ;
                attr.read_format |= PERF_FORMAT_GROUP;
            } else if (leader_reads) {
                attr.freq = 0;
                attr.sample_period = 0;
            }
            group.members.push_back(std::move(source));
        }
    }
}

void EventSet::attach() {
    const Target& target = options_.target;
    std::set<int> pids;
    for (const kernel::Task& task : kernel::tasks_of(target)) pids.insert(task.pid);
    running_pids_.assign(pids.begin(), pids.end());
    const auto listed = [](const std::vector<int>& ids, int id) {
        return std::find(ids.begin(), ids.end(), id) != ids.end();
    };
    std::set<int> reached;
    for (int scan = 0; scan < most_thread_scans; ++scan) {
        const std::size_t before = reached.size();
        for (const int pid : pids) {
            // Any thread may load a library, so all are tracked even where only some are sampled.
            for (const int tid : kernel::threads_of(pid)) {
                if (reached.insert(tid).second)
                    open_on(tid, listed(target.pids, pid) || listed(target.tids, tid));
            }
        }
        if (reached.size() == before) break;
    }
}

void EventSet::open_on(int tid, bool sampled) {
    for (const int cpu : tracking_.cpus) {
        if (!open_source(tracking_.members.front(), {tid, cpu})) return;
    }
    if (!sampled) return;
    for (Group& group : groups_) {
        for (const int cpu : group.cpus) {
            kernel::Place place{tid, cpu};
            for (Source& member : group.members) {
                if (member.attributes.inherit > group.members.front().attributes.inherit)
                    member.attributes.inherit = 0;
                if (!open_source(member, place)) return;
                place.leader = group.members.front().descriptors.back().get();
            }
        }
    }
}

bool EventSet::open_source(Source& source, kernel::Place place) {
    const bool tracks = source.role == Role::tracking;
    const Event& event = options_.events[source.event];
    perf_event_attr& attr = source.attributes;
    kernel::Opened opened = kernel::open_event(attr, tracks ? EventModifiers{} : event.modifiers, place);
    if (opened.error == EINVAL && attr.inherit != 0 && (attr.sample_type & PERF_SAMPLE_READ) != 0) {
        attr.inherit = 0;
        opened = kernel::open_event(attr, event.modifiers, place);
        notes_.emplace_back(
            "New threads and children are not sampled: before Linux 6.12, an event with :S cannot follow "
            "them.");
    }
    if (opened.outcome == kernel::Outcome::task_gone) return false;
    if (!opened) throw kernel::explain_refusal(event.name, attr, place, opened);
    if (opened.fell_back_to_user) note_user_space_only(source);

    const int descriptor = source.descriptors.emplace_back(std::move(opened.descriptor)).get();
    rings_->connect(descriptor, place.cpu, tracks ? Traffic::tracking : Traffic::samples);
    if (ioctl(descriptor, PERF_EVENT_IOC_ID, &source.ids.emplace_back()) != 0) {
        throw base::system_error("cannot identify an event", errno);
    }
    return true;
}

void EventSet::note_user_space_only(const Source& source) {
    user_space_only_[source.event] = true;
    const Event& event = options_.events[source.event];
    if (source.role == Role::off_cpu) {
        notes_.emplace_back(
            "Off-CPU time is per thread, without stacks: a stack at a context switch needs root, CAP_PERFMON "
            "or kernel.perf_event_paranoid at 1.");
    } else if (happens_only_in_kernel(event)) {
        notes_.push_back(fmt::format(
            "{} happen in the kernel, so they give no samples without the right to measure it.", event.name));
    }
}

void EventSet::introduce(ingest::Ingest& ingest) const {
    Profile& profile = ingest.profile();
    for (std::size_t event = 0; event < options_.events.size(); ++event) profile.events.add({});
    for (const Group& group : groups_) {
        for (const Source& source : group.members) {
            const EventId id{static_cast<std::uint32_t>(source.event)};
            const Event& event = options_.events[source.event];
            SampledEvent& row = profile.events[id] = ingest::describe_event(source.attributes);
            const bool renamed = user_space_only_[source.event] && source.role != Role::off_cpu;
            row.name = renamed ? events::user_space_name(event.name) : event.name;
            row.tracepoint_format = event.tracepoint_format;
            if (source.role == Role::off_cpu) {
                row.unit = "ns";
                row.period = 0;
            }
            ingest.add_source(source.attributes, source.ids, id, source.role);
        }
    }
    const Source& tracking = tracking_.members.front();
    ingest.add_source(tracking.attributes, tracking.ids, none<EventId>, Role::tracking);
    profile.notes = notes_;
}

void EventSet::control(unsigned long request) const {
    for (const Group& group : groups_) {
        for (const base::Descriptor& leader : group.members.front().descriptors)
            ioctl(leader.get(), request, 0);
    }
}

void EventSet::enable() const {
    control(PERF_EVENT_IOC_ENABLE);
}

void EventSet::disable() const {
    control(PERF_EVENT_IOC_DISABLE);
}

std::uint64_t EventSet::lost_samples() const {
    std::uint64_t lost = 0;
    std::vector<std::uint64_t> words(1 +
                                     3 * options_.events.size());  // [members,] then value, id, lost for each
    for (const Group& group : groups_) {
        for (const Source& source : group.members) {
            const std::uint64_t format = source.attributes.read_format;
            if ((format & PERF_FORMAT_LOST) == 0) continue;
            for (const base::Descriptor& event : source.descriptors) {
                if (base::read_some(event.get(), words.data(), words.size() * sizeof words[0]) > 0) {
                    lost += words[(format & PERF_FORMAT_GROUP) != 0 ? 3 : 2];
                }
            }
        }
    }
    return lost;
}

}  // namespace prof::recorder
