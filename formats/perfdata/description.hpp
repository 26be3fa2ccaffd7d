#pragma once

#include <prof/import.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/cursor.hpp"

namespace prof::formats::perfdata {

enum class Feature : std::uint64_t {
    tracing_data = 1,
    build_ids = 2,
    hostname = 3,
    kernel_release = 4,
    version = 5,
    architecture = 6,
    cpu_count = 7,
    cpu_model = 8,
    command = 11,
    event_names = 12,
    counts = 19,
    clock = 29,
};

/// Passes on what a perf.data says about itself, which a file has in sections and a pipe in records. Each
/// add_ method throws Error(bad_format) for bytes that make no sense.
class Description {
public:
    explicit Description(RecordImporter& importer);

    static bool uses(Feature feature) noexcept;

    void add_event(base::Bytes attributes, base::Bytes ids);
    void add_feature(Feature feature, base::Bytes bytes);
    /// With its header.
    void add_build_id(base::Bytes record);
    /// Without its header.
    void add_event_update(base::Bytes record);

    /// Runs `read`. If it meets damage, says so in the profile: the samples can be read without it.
    void read_optional(const std::function<void()>& read);
    /// Each of these adds a note once.
    void note(std::string text);
    void mark_incomplete(std::string text);

private:
    void add_event_names(base::Cursor& cursor);
    void add_tracing_data(base::Bytes bytes);
    void rename(EventId event, std::string_view name);

    RecordImporter& importer_;
    Profile& profile_;
    std::unordered_map<std::uint64_t, EventId> event_by_id_;
    std::size_t id_count_ = 0;
    std::vector<bool> named_;
};

}  // namespace prof::formats::perfdata
