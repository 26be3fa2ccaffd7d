#pragma once

#include <prof/recorder.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ingest/ingest.hpp"
#include "kernel/open.hpp"
#include "recorder/ring_set.hpp"

namespace prof::recorder {

/// The open events of a recording, on every thread and CPU, with their rings.
class EventSet {
public:
    /// Opens everything. Maps and tasks are reported from now on; samples from enable(), or from exec.
    EventSet(RecordOptions options, const Command* command);

    /// Tells ingest the events, and which records belong to which.
    void introduce(ingest::Ingest& ingest) const;
    RingSet& rings() noexcept { return *rings_; }
    const std::vector<std::string>& adjustments() const noexcept { return adjustments_; }
    /// The processes that were running when they were attached to.
    const std::vector<int>& running_pids() const noexcept { return running_pids_; }
    bool starts_at_exec() const noexcept { return launched_ && options_.delay_ms == 0; }

    void enable() const;
    void disable() const;
    /// Unlike the kernel's LOST records, this includes a loss at the very end. 0 before Linux 6.0.
    std::uint64_t lost_samples() const;

private:
    /// An event as one PMU takes it.
    struct Source {
        std::size_t event = 0;  ///< In options_.events.
        ingest::Role role = ingest::Role::samples;
        perf_event_attr attributes{};
        std::vector<base::Descriptor> descriptors;
        std::vector<std::uint64_t> ids;
    };
    struct Group {
        std::vector<int> cpus;
        std::vector<Source> members;
    };

    void choose_events();
    void make_rings(const std::vector<int>& tracking_cpus, const std::vector<int>& sampling_cpus);
    void plan_group(std::span<const Event> events, const std::vector<int>& cpus);
    void attach();
    void open_on(int tid, bool sampled);
    /// False if the thread is gone.
    bool open_source(Source& source, kernel::Place place);
    void note_user_space_only(const Source& source);
    void control(unsigned long request) const;

    RecordOptions options_;
    bool launched_;
    std::optional<RingSet> rings_;
    Group tracking_;
    std::vector<Group> groups_;
    std::vector<int> running_pids_;
    std::vector<std::string> adjustments_;
    std::vector<std::string> notes_;     ///< The adjustments that a reader of the recording must know too.
    std::vector<bool> user_space_only_;  ///< By event.
    std::string fallback_;
};

}  // namespace prof::recorder
