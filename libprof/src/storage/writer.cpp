#include <fmt/core.h>
#include <prof/recording.hpp>

#include <algorithm>

#include "storage/chunk_writer.hpp"
#include "storage/contents.hpp"

namespace prof {

using storage::ChunkType;
using storage::ContentWriter;
using storage::PlainChunk;
using storage::Rows;
using storage::Saving;

namespace {

constexpr std::size_t max_buffered_list_bytes = 4 << 20;

bool same(const SampledEvent& one, const SampledEvent& other) {
    const auto fields = [](const SampledEvent& event) {
        return std::tie(event.name, event.unit, event.frequency, event.period, event.type, event.config,
                        event.sample_type, event.tracepoint_format);
    };
    return fields(one) == fields(other);
}

bool same(const Thread& one, const Thread& other) {
    return one.name == other.name;
}

bool same(const Module& one, const Module& other) {
    const auto fields = [](const Module& module) {
        return std::tie(module.symbols, module.kind, module.checksum, module.build_id, module.name,
                        module.path);
    };
    return fields(one) == fields(other);
}

PlainChunk make_chunk(ChunkType type, Rows rows, const ContentWriter& content) {
    return {type, rows.first, static_cast<std::uint32_t>(rows.end - rows.first), content};
}

}  // namespace

struct RecordingWriter::State {
    using Encoder = void (*)(ContentWriter&, const Saving&, Rows);

    State(const std::string& path, int compression_level) : output(path, compression_level) {}

    /// Writes the rows in as few chunks as the limits allow. `make` gives the chunk for some of them.
    template <class Make>
    void write_split(Rows rows, const Make& make) {
        std::uint64_t most = storage::max_chunk_rows;
        while (rows.first < rows.end) {
            const std::uint64_t count = std::min(most, rows.end - rows.first);
            PlainChunk chunk = make(Rows{rows.first, rows.first + count});
            if (chunk.content.bytes().size() <= storage::max_content_size) {
                output.push(std::move(chunk));
                rows.first += count;
            } else if ((most = count / 2) == 0) {
                throw Error(ErrorCode::limit_exceeded,
                            fmt::format("a row of a {} chunk is larger than the format's limit of {} bytes",
                                        name_of(chunk.type), storage::max_content_size));
            }
        }
    }

    void write_rows(ChunkType type, Encoder encode, const Profile& profile, Rows rows) {
        write_split(rows, [&](Rows some) {
            ContentWriter content;
            encode(content, {profile, written}, some);
            return make_chunk(type, some, content);
        });
    }

    template <class Value>
    void write_if_changed(ChunkType type, void (*encode)(ContentWriter&, const Value&), const Value& value,
                          Value& last) {
        if (value == last) return;
        write_split({0, 1}, [&](Rows row) {
            ContentWriter content;
            encode(content, value);
            return make_chunk(type, row, content);
        });
        last = value;
    }

    /// For the tables whose rows may change after they were written.
    template <class Id, class Row>
    void write_changed_rows(ChunkType type, Encoder encode, const Profile& profile,
                            const Table<Id, Row>& table, std::vector<Row>& last) {
        for (std::uint32_t row = 0; row < last.size(); ++row) {
            if (same(table[Id{row}], last[row])) continue;
            write_rows(type, encode, profile, {row, row + 1});
            last[row] = table[Id{row}];
        }
        write_rows(type, encode, profile, {last.size(), table.size()});
        last.insert(last.end(), table.begin() + last.size(), table.end());
    }

    void write_revisions(const Profile& profile) {
        std::vector<LocationId> ids(profile.revised_locations.begin() + written.revisions,
                                    profile.revised_locations.end());
        std::sort(ids.begin(), ids.end());
        ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
        std::vector<storage::Revision> revisions;
        for (const LocationId id : ids) {
            if (index(id) >= written.locations) break;  // This flush wrote it as it is now.
            const FunctionId function = profile.locations[id].function;
            revisions.push_back({id, std::exchange(location_functions[index(id)], function) != function});
        }
        write_split({0, revisions.size()}, [&](Rows some) {
            ContentWriter content;
            encode_revisions(content, {profile, written},
                             std::span(revisions).subspan(some.first, some.end - some.first));
            return make_chunk(ChunkType::revisions, {0, some.end - some.first}, content);
        });
        for (std::uint32_t row = written.locations; row < profile.locations.size(); ++row)
            location_functions.push_back(profile.locations[LocationId{row}].function);
    }

    void write_samples(const Profile& profile) {
        write_split({0, buffer.size()}, [&](Rows some) {
            ContentWriter content;
            encode_samples(content, {profile, written}, buffer, some);
            PlainChunk chunk =
                make_chunk(ChunkType::samples, {sample_count + some.first, sample_count + some.end}, content);
            const auto [earliest, latest] =
                std::minmax_element(buffer.time.begin() + some.first, buffer.time.begin() + some.end);
            const std::uint64_t range[] = {*earliest, *latest};
            chunk.extra.resize(sizeof range);
            std::memcpy(chunk.extra.data(), range, sizeof range);
            return chunk;
        });
        sample_count += buffer.size();
        buffer.clear();
        buffered_list_bytes = 0;
    }

    void flush(const Profile& profile) {
        using namespace storage;
        output.throw_if_failed();
        if (!std::exchange(started, true)) output.push({ChunkType::start, format_version, 0, {}});
        write_if_changed(ChunkType::origin, encode_origin, profile.origin, origin);
        write_if_changed(ChunkType::losses, encode_losses, profile.losses, losses);
        write_rows(ChunkType::notes, encode_notes, profile, {written.notes, profile.notes.size()});
        write_changed_rows(ChunkType::events, encode_events, profile, profile.events, events);
        write_changed_rows(ChunkType::modules, encode_modules, profile, profile.modules, modules);
        write_changed_rows(ChunkType::threads, encode_threads, profile, profile.threads, threads);
        write_rows(ChunkType::files, encode_files, profile, {written.files, profile.files.size()});
        write_rows(ChunkType::functions, encode_functions, profile,
                   {written.functions, profile.functions.size()});
        write_rows(ChunkType::frames, encode_frames, profile, {written.frames, profile.frames.size()});
        write_rows(ChunkType::locations, encode_locations, profile,
                   {written.locations, profile.locations.size()});
        write_revisions(profile);
        write_rows(ChunkType::stacks, encode_stacks, profile, {written.stacks, profile.stacks.size()});
        write_samples(profile);
        write_rows(ChunkType::code, encode_code, profile, {written.code, profile.code.size()});
        written = {.files = profile.files.size(),
                   .functions = profile.functions.size(),
                   .frames = profile.frames.size(),
                   .locations = profile.locations.size(),
                   .stacks = profile.stacks.size(),
                   .code = profile.code.size(),
                   .revisions = profile.revised_locations.size(),
                   .notes = profile.notes.size()};
    }

    storage::ChunkWriter output;
    SampleBatch buffer;
    std::size_t buffered_list_bytes = 0;

    // What the file holds so far.
    bool started = false;
    storage::Written written;
    std::uint64_t sample_count = 0;
    Origin origin;
    Losses losses;
    std::vector<SampledEvent> events;
    std::vector<Thread> threads;
    std::vector<Module> modules;
    std::vector<FunctionId> location_functions;
};

RecordingWriter::RecordingWriter(const std::string& path, int compression_level)
    : state_(std::make_unique<State>(path, compression_level)) {}

RecordingWriter::~RecordingWriter() = default;

void RecordingWriter::consume(const Profile& profile, const SampleBatch& batch) {
    State& state = *state_;
    state.output.throw_if_failed();
    for (std::size_t row = 0; row < batch.size(); ++row) {
        state.buffer.append(batch, row);
        if (!batch.payload.empty()) state.buffered_list_bytes += batch.payload[row].size_bytes();
        if (!batch.branches.empty()) state.buffered_list_bytes += batch.branches[row].size_bytes();
        if (state.buffer.size() == storage::max_chunk_rows ||
            state.buffered_list_bytes > max_buffered_list_bytes)
            state.flush(profile);
    }
}

void RecordingWriter::flush(const Profile& profile) {
    state_->flush(profile);
}

void RecordingWriter::finish(const Profile& profile) {
    state_->flush(profile);
    ContentWriter content;
    content.column().number(profile.complete ? 1 : 0);
    state_->output.push({ChunkType::end, state_->sample_count, 0, content});
    state_->output.close();
}

std::uint64_t RecordingWriter::bytes_written() const noexcept {
    return state_->output.bytes_written();
}

}  // namespace prof
