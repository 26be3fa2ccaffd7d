#pragma once

#include <prof/profile.hpp>

#include <cstdint>
#include <optional>
#include <vector>

#include "base/id_map.hpp"
#include "ingest/module_catalog.hpp"
#include "ingest/tasks.hpp"
#include "unwind/walker.hpp"
#include "wire/records.hpp"

namespace prof::ingest {

struct UnwindStatistics {
    std::uint64_t look_ups = 0;  ///< One per frame.
    std::uint64_t cache_misses = 0;
};

/// Turns a sample's address, call chain, registers and stack bytes into an interned stack.
class StackBuilder {
public:
    StackBuilder(Profile& profile, ModuleCatalog& catalog);

    StackId build(const wire::Sample& sample, const perf_event_attr& attributes, const Task& task);
    /// A stack of one frame that is no code, such as "[off-cpu]".
    StackId placeholder(std::string_view name);
    /// For an address that may be the kernel's or the process's.
    LocationId locate(const Task& task, std::uint64_t address);
    /// The module of a location that this gave.
    const CodeModule* module_of(LocationId location) const noexcept { return sites_[index(location)].module; }
    void forget_addresses();
    const UnwindStatistics& statistics() const noexcept { return statistics_; }

private:
    struct Site {
        LocationId location = none<LocationId>;  ///< None if there is no code.
        const unwind::Rule* rule = nullptr;
    };
    struct CacheLine {
        std::uint64_t address = 0;
        std::uint64_t version = 0;
        Site site;
    };
    struct KnownSite {
        CodeModule* module = nullptr;
        const unwind::Rule* rule = nullptr;
    };
    /// A call chain, cut at its context markers.
    struct Chain {
        base::Bytes kernel;
        base::Bytes user;
    };

    CacheLine& cache_line(std::uint64_t version, std::uint64_t address) noexcept;
    Site user_site(const AddressSpace& space, std::uint64_t address);
    Site look_up(const AddressSpace& space, std::uint64_t address);
    LocationId kernel_location(std::uint64_t address);
    LocationId or_unknown(LocationId location, std::uint64_t address);

    StackEnd add_user_frames(const wire::Sample& sample, const perf_event_attr& attributes, const Task& task,
                             base::Bytes chain);
    StackEnd walk(unwind::Walker& walker, const AddressSpace& space, base::Bytes chain);
    StackEnd follow_chain(const AddressSpace& space, base::Bytes callers, Site site, bool strict);
    StackEnd follow_branches(const AddressSpace& space, base::Bytes branches);
    bool is_thread_start() const;
    StackId intern(StackEnd end, std::int32_t tid);

    Profile& profile_;
    ModuleCatalog& catalog_;
    std::optional<unwind::Machine> machine_;
    std::vector<CacheLine> cache_;    ///< Direct-mapped, by address space and run-time address.
    std::vector<KnownSite> sites_;    ///< By location, so they outlast forks and new maps.
    std::vector<LocationId> frames_;  ///< Of the sample at hand, innermost first.
    base::IdMap<StackId> stacks_;
    /// A thread's next stack mostly starts like its last, which is kept here from the outermost frame on.
    struct RecentStack {
        StackEnd end = StackEnd::root;
        std::vector<std::pair<LocationId, StackId>> frames;
    };
    std::array<RecentStack, 64> recent_;
    UnwindStatistics statistics_;
};

}  // namespace prof::ingest
