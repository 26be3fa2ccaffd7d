#include "analysis/merge.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/id_map.hpp"

namespace prof::analysis {
namespace {

// Finds a table's row by a key made of `Parts`.
template <class Id, class... Parts>
class Index {
public:
    using Key = std::tuple<Parts...>;

    template <class Row>
    Id intern(Table<Id, Row>& table, Key key, const Row& row) {
        const auto [entry, added] = ids_.try_emplace(std::move(key));
        if (added) entry->second = table.add(row);
        return entry->second;
    }

private:
    std::unordered_map<Key, Id, boost::hash<Key>> ids_;
};

template <class Id>
Id map_optional(const Table<Id, Id>& mapping, Id id) {
    return id == none<Id> ? id : mapping[id];
}

void keep_common(Origin& merged, const Origin& other) {
    for (const auto member : {&Origin::command, &Origin::producer, &Origin::hostname, &Origin::kernel_release,
                              &Origin::architecture, &Origin::cpu_model}) {
        if (merged.*member != other.*member) (merged.*member).clear();
    }
    if (merged.cpu_count != other.cpu_count) merged.cpu_count = 0;
    merged.start_unix_seconds = std::min(merged.start_unix_seconds, other.start_unix_seconds);
}

}  // namespace

struct ProfileMerger::State {
    void note(const std::string& text) {
        if (notes.insert(text).second) merged.notes.push_back(text);
    }

    void add_description(const Profile& profile) {
        if (std::exchange(empty, false)) merged.origin = profile.origin;
        keep_common(merged.origin, profile.origin);
        merged.losses.kernel += profile.losses.kernel;
        merged.losses.dropped += profile.losses.dropped;
        merged.losses.shortened += profile.losses.shortened;
        merged.losses.throttled += profile.losses.throttled;
        merged.complete = merged.complete && profile.complete;
        for (const std::string& text : profile.notes) note(text);
    }

    void add_events(const Profile& profile, IdMapping& ids) {
        std::unordered_map<std::string_view, int> namesakes;
        for (const SampledEvent& event : profile.events) {
            const EventId id = events.intern(merged.events, {event.name, namesakes[event.name]++}, event);
            if (merged.events[id].frequency != event.frequency || merged.events[id].period != event.period) {
                note("The inputs sampled " + event.name +
                     " at different rates. Costs and shares allow for that; counts of samples do not.");
            }
            ids.events.add(id);
        }
    }

    void add_modules(const Profile& profile, IdMapping& ids) {
        for (const Module& module : profile.modules) {
            const bool by_path = module.build_id.empty();
            const ModuleId id = modules.intern(
                merged.modules, {module.build_id, by_path ? module.path : "", by_path ? module.checksum : 0},
                module);
            // What one input could not name stays unnamed, and needs its explanation.
            if (module.symbols != Symbols::present) merged.modules[id].symbols = module.symbols;
            ids.modules.add(id);
        }
    }

    // Each boot puts the kernel at another address, so its functions go by name.
    static bool moves(const Profile& profile, const Function& function) {
        return profile.modules[function.module].kind == ModuleKind::kernel &&
               function.kind == FunctionKind::symbol;
    }

    void add_functions(const Profile& profile, IdMapping& ids) {
        for (Function function : profile.functions) {
            const std::uint64_t address = moves(profile, function) ? 0 : function.address;
            function.module = ids.modules[function.module];
            ids.functions.add(functions.intern(
                merged.functions, {function.module, function.kind, address, function.symbol, function.name},
                function));
        }
    }

    void add_frames(const Profile& profile, IdMapping& ids) {
        for (std::uint32_t row = 0; row < profile.frames.size(); ++row) ids.frames.add(none<FrameId>);
        std::vector<FrameId> chain;
        for (std::uint32_t row = 0; row < profile.frames.size(); ++row) {
            for (FrameId id{row}; id != none<FrameId> && ids.frames[id] == none<FrameId>;
                 id = profile.frames[id].inlined_into) {
                chain.push_back(id);
            }
            for (; !chain.empty(); chain.pop_back()) {
                const Frame& own = profile.frames[chain.back()];
                const Frame frame{ids.functions[own.function], map_optional(ids.files, own.file), own.line,
                                  map_optional(ids.frames, own.inlined_into)};
                ids.frames[chain.back()] = frames.intern(
                    merged.frames, {frame.function, frame.file, frame.line, frame.inlined_into}, frame);
            }
        }
    }

    void add_locations(const Profile& profile, IdMapping& ids) {
        for (const Location& own : profile.locations) {
            const FunctionId function = ids.functions[own.function];
            const std::uint64_t shift =
                merged.functions[function].address - profile.functions[own.function].address;
            const Location location{ids.modules[own.module], own.address + shift, function,
                                    map_optional(ids.frames, own.frame), own.lines_pending};
            const LocationId id = locations.intern(merged.locations, {function, location.address}, location);
            if (merged.locations[id].frame == none<FrameId> && !location.lines_pending)
                merged.locations[id] = location;
            ids.locations.add(id);
        }
    }

    void add_stacks(const Profile& profile, IdMapping& ids) {
        for (const Stack& own : profile.stacks) {
            const Stack stack{map_optional(ids.stacks, own.parent), ids.locations[own.location], own.end};
            // A parent implies the end, so only an outermost frame needs it in its key.
            const std::uint32_t callers =
                index(stack.parent) - (stack.parent == none<StackId> ? static_cast<int>(stack.end) : 0);
            ids.stacks.add(stacks.intern(base::pair_key(callers, stack.location),
                                         [&] { return merged.stacks.add(stack); }));
        }
    }

    void add_code(const Profile& profile, const IdMapping& ids) {
        for (const FunctionCode& own : profile.code) {
            const FunctionId function = ids.functions[own.function];
            if (merged.functions[function].address != profile.functions[own.function].address) continue;
            if (!with_code.insert(function).second) continue;
            FunctionCode& code = merged.code.emplace_back(own);
            code.function = function;
            for (FunctionCode::LineRun& run : code.lines) run.frame = map_optional(ids.frames, run.frame);
        }
    }

    Profile& merged;
    bool empty = true;
    std::unordered_set<std::string> notes;
    std::unordered_set<FunctionId> with_code;
    Index<EventId, std::string, int> events;
    Index<ThreadId, std::int32_t, std::int32_t, std::string> threads;
    Index<ModuleId, std::string, std::string, std::uint32_t> modules;
    Index<FileId, std::string, std::uint32_t> files;
    Index<FunctionId, ModuleId, FunctionKind, std::uint64_t, std::string, std::string> functions;
    Index<FrameId, FunctionId, FileId, std::uint32_t, FrameId> frames;
    Index<LocationId, FunctionId, std::uint64_t> locations;
    base::IdMap<StackId> stacks;
};

ProfileMerger::ProfileMerger(Profile& merged) : state_(new State{merged}) {}

ProfileMerger::~ProfileMerger() = default;

IdMapping ProfileMerger::add(const Profile& profile) {
    State& state = *state_;
    IdMapping ids;
    state.add_description(profile);
    state.add_events(profile, ids);
    for (const Thread& thread : profile.threads) {
        ids.threads.add(
            state.threads.intern(state.merged.threads, {thread.pid, thread.tid, thread.name}, thread));
    }
    state.add_modules(profile, ids);
    for (const SourceFile& file : profile.files) {
        ids.files.add(state.files.intern(state.merged.files, {file.path, file.checksum}, file));
    }
    state.add_functions(profile, ids);
    state.add_frames(profile, ids);
    state.add_locations(profile, ids);
    state.add_stacks(profile, ids);
    state.add_code(profile, ids);
    return ids;
}

}  // namespace prof::analysis
