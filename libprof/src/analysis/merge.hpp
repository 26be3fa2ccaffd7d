#pragma once

#include <prof/profile.hpp>

#include <memory>

namespace prof::analysis {

/// For each id of a profile, its id in the merged one.
struct IdMapping {
    Table<EventId, EventId> events;
    Table<ThreadId, ThreadId> threads;
    Table<ModuleId, ModuleId> modules;
    Table<FileId, FileId> files;
    Table<FunctionId, FunctionId> functions;
    Table<FrameId, FrameId> frames;
    Table<LocationId, LocationId> locations;
    Table<StackId, StackId> stacks;
};

/// Gathers the tables of several profiles into one, which holds each distinct row once.
class ProfileMerger {
public:
    /// `merged` must be empty, and outlive this.
    explicit ProfileMerger(Profile& merged);
    ~ProfileMerger();

    IdMapping add(const Profile& profile);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace prof::analysis
