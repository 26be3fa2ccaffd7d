#include <fmt/core.h>
#include <prof/names.hpp>
#include <prof/recording.hpp>

#include <algorithm>
#include <atomic>
#include <future>

#include "base/file.hpp"
#include "storage/chunk_reader.hpp"
#include "storage/contents.hpp"

namespace prof {
namespace storage {
namespace {

constexpr const char* newer_prof = "Read it with a newer prof.";

/// Demangling is most of the work of loading a C++ program's recording, so it is shared among the cores.
/// Symbols made to expand stay mangled once they have used up `credit`, in bytes.
void name_functions(Table<FunctionId, Function>& functions, std::uint32_t first,
                    std::atomic<std::int64_t>& credit) {
    constexpr std::size_t usual_expansion = 16;
    constexpr std::uint32_t share = 256;
    std::atomic<std::uint64_t> next = first;
    const auto work = [&] {
        for (std::uint64_t start = 0; (start = next.fetch_add(share)) < functions.size();) {
            for (auto row = start; row < std::min<std::uint64_t>(start + share, functions.size()); ++row) {
                Function& function = functions[static_cast<FunctionId>(row)];
                function.name = credit > 0 ? demangle(function.symbol) : function.symbol;
                const std::size_t usual = usual_expansion * function.symbol.size();
                if (function.name.size() > usual)
                    credit -= static_cast<std::int64_t>(function.name.size() - usual);
            }
        }
    };
    const unsigned shares = (functions.size() - first) / share;
    std::vector<std::future<void>> helpers;
    while (helpers.size() + 1 < std::min(shares / 2, 8U) &&
           helpers.size() + 1 < std::thread::hardware_concurrency())
        helpers.push_back(std::async(work));
    work();
    for (std::future<void>& helper : helpers) helper.get();
}

class RecordingReader {
public:
    // Samples wait while chunks are at hand, so that functions are named in large lots, but never while the
    // source might block.
    RecordingReader(const ByteSource& source, SampleSink& sink)
        : sink_(sink), chunks_([this, &source](std::span<std::uint8_t> buffer) {
              deliver();
              return source(buffer);
          }) {}

    Profile read() {
        while (const std::optional<Chunk> chunk = chunks_.next()) {
            if (finished_ || (chunk->header.type == ChunkType::start && chunk->offset > 0)) {
                mark_incomplete(
                    fmt::format("What follows byte {} was not read: it is another recording. Give each as a "
                                "file of its own.",
                                chunk->offset));
                finished_ = true;
                break;
            }
            check_readable(chunk->header);
            loading_.damaged = chunks_.damage().bytes > 0;
            try {
                load(*chunk);
            } catch (const Error& error) {
                if (error.code() != ErrorCode::bad_format) throw;
                chunks_.discard(*chunk);
            }
            if (waiting_samples_ >= max_chunk_rows) deliver();
        }
        deliver();
        name_new_functions();
        describe_ending();
        return std::move(loading_.profile);
    }

private:
    static void check_readable(const ChunkHeader& header) {
        if (header.type != ChunkType::start || header.first == format_version) return;
        throw Error(ErrorCode::not_supported,
                    fmt::format("the recording has format version {}, and this prof reads version {}",
                                header.first, format_version),
                    newer_prof);
    }

    void load(const Chunk& chunk) {
        ContentReader content(chunk.content);
        const Rows rows{chunk.header.first, chunk.header.first + chunk.header.rows};
        if (rows.end < rows.first) reject("a row's number is out of range");
        switch (chunk.header.type) {
            // clang-format off
            case ChunkType::start: return;
            case ChunkType::origin: return decode_origin(content, loading_);
            case ChunkType::losses: return decode_losses(content, loading_);
            case ChunkType::notes: return decode_notes(content, loading_, rows);
            case ChunkType::events: return decode_events(content, loading_, rows);
            case ChunkType::threads: return decode_threads(content, loading_, rows);
            case ChunkType::modules: return decode_modules(content, loading_, rows);
            case ChunkType::files: return decode_files(content, loading_, rows);
            case ChunkType::functions: return decode_functions(content, loading_, rows);
            case ChunkType::frames: return decode_frames(content, loading_, rows);
            case ChunkType::locations: return decode_locations(content, loading_, rows);
            case ChunkType::revisions: return decode_revisions(content, loading_, rows);
            case ChunkType::stacks: return decode_stacks(content, loading_, rows);
            case ChunkType::code: return decode_code(content, loading_, rows);
            case ChunkType::samples: return load_samples(content, rows);
            case ChunkType::end: return load_end(content, rows.first);
                // clang-format on
        }
        if (is_optional(chunk.header.type)) return;
        throw Error(ErrorCode::not_supported,
                    fmt::format("the recording needs chunks of type '{}', which this prof does not know",
                                printable(name_of(chunk.header.type))),
                    newer_prof);
    }

    void load_samples(ContentReader& content, Rows rows) {
        if (rows.first < samples_written_) reject("samples are repeated");
        samples_written_ = rows.end;
        if (waiting_batches_ == batches_.size()) batches_.emplace_back();
        SampleBatch& batch = batches_[waiting_batches_];
        batch.clear();
        decode_samples(content, loading_, rows.end - rows.first, batch);
        ++waiting_batches_;
        waiting_samples_ += batch.size();
        samples_read_ += batch.size();
    }

    void load_end(ContentReader& content, std::uint64_t sample_count) {
        if (content.column().number() == 0) loading_.profile.complete = false;
        samples_written_ = std::max(samples_written_, sample_count);
        finished_ = true;
    }

    void name_new_functions() {
        name_functions(loading_.profile.functions, named_functions_, name_credit_);
        named_functions_ = loading_.profile.functions.size();
    }

    void deliver() {
        if (waiting_batches_ == 0) return;
        name_new_functions();
        for (std::size_t batch = 0; batch < waiting_batches_; ++batch)
            sink_.consume(loading_.profile, batches_[batch]);
        waiting_batches_ = waiting_samples_ = 0;
    }

    void describe_ending() {
        const Damage& damage = chunks_.damage();
        if (damage.bytes > 0) {
            mark_incomplete(fmt::format(
                "The recording is damaged at byte {}: {} bytes were skipped, and what they defined shows as "
                "[damaged]. Use another copy of the file if there is one.",
                damage.first_offset, damage.bytes));
        }
        if (samples_written_ > samples_read_) {
            mark_incomplete(fmt::format("{} of the recording's {} samples could not be read.",
                                        samples_written_ - samples_read_, samples_written_));
        }
        if (!finished_) {
            mark_incomplete(
                "The recording is incomplete: it is still being written, its recorder was killed or ran out "
                "of space, or the file was cut short. What it holds so far was read.");
        }
    }

    void mark_incomplete(std::string note) {
        loading_.profile.complete = false;
        loading_.profile.notes.push_back(std::move(note));
    }

    SampleSink& sink_;
    Loading loading_;
    std::uint32_t named_functions_ = 0;
    std::atomic<std::int64_t> name_credit_ = 64 << 20;
    std::vector<SampleBatch> batches_;
    std::size_t waiting_batches_ = 0;
    std::size_t waiting_samples_ = 0;
    std::uint64_t samples_written_ = 0;
    std::uint64_t samples_read_ = 0;
    bool finished_ = false;
    ChunkReader chunks_;  // Last, as it reads from the source at once.
};

}  // namespace
}  // namespace storage

Profile read_recording(const ByteSource& source, SampleSink& sink) {
    return storage::RecordingReader(source, sink).read();
}

Profile read_recording(const std::string& path, SampleSink& sink) {
    const base::Descriptor file = base::open_for_reading(path);
    if (!file) throw base::system_error("cannot read '" + path + "'", errno);
    const ByteSource source = [&](std::span<std::uint8_t> buffer) {
        const ssize_t size = base::read_some(file.get(), buffer.data(), buffer.size());
        if (size < 0) throw base::system_error("cannot read '" + path + "'", errno);
        return static_cast<std::size_t>(size);
    };
    return read_recording(source, sink);
}

}  // namespace prof
