#include <prof/import.hpp>

#include <algorithm>

#include "ingest/ingest.hpp"

namespace prof {

struct RecordImporter::State : ingest::Ingest {
    using Ingest::Ingest;
};

RecordImporter::RecordImporter(const ImportOptions& options, SampleSink& sink)
    : state_(std::make_unique<State>(ingest::Options{options}, sink)) {}

RecordImporter::~RecordImporter() = default;

Profile& RecordImporter::profile() noexcept {
    return state_->profile();
}

EventId RecordImporter::add_event(std::span<const std::uint8_t> attributes,
                                  std::span<const std::uint64_t> ids) {
    perf_event_attr attr{};
    std::copy_n(attributes.begin(), std::min(attributes.size(), sizeof attr),
                reinterpret_cast<std::uint8_t*>(&attr));
    const EventId event = profile().events.add(ingest::describe_event(attr));
    state_->add_source(attr, ids, event, ingest::Role::samples);
    return event;
}

void RecordImporter::add_build_id(const std::string& path, const std::string& hex_build_id) {
    state_->catalog().add_build_id(path, hex_build_id);
}

void RecordImporter::set_saved_at(std::int64_t unix_ns) noexcept {
    state_->catalog().set_saved_at(unix_ns);
}

void RecordImporter::add_record(std::span<const std::uint8_t> record,
                                const std::shared_ptr<const void>& owner) {
    state_->add_record(record, owner);
}

void RecordImporter::end_round() {
    state_->end_round();
}

Profile RecordImporter::finish() {
    return state_->finish();
}

}  // namespace prof
