#pragma once

#include <prof/export.h>
#include <prof/samples.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

// prof's own file format: docs/file-format.md.
namespace prof {

/// Fills the start of the buffer with the next bytes of some input and returns their number; 0 at the end.
using ByteSource = std::function<std::size_t(std::span<std::uint8_t>)>;

/// Whether input that starts with these bytes (16 suffice) is a recording.
PROF_API bool is_recording(std::span<const std::uint8_t> start) noexcept;

/// Streams a recording's samples to the sink and returns its tables. A cut or damaged file gives what is
/// readable, with `complete` false. Throws if it is no recording at all.
PROF_API Profile read_recording(const std::string& path, SampleSink& sink);
PROF_API Profile read_recording(const ByteSource& source, SampleSink& sink);

/// Writes a recording. Compression and I/O run on a thread of its own; consume() blocks only while that
/// thread is more than a few MB behind. A failed write is thrown by a later call.
class PROF_API RecordingWriter : public SampleSink {
public:
    /// Levels are zstd's, from 1 to 22. The default picks one for each chunk, so that it keeps up with any
    /// rate.
    static constexpr int default_compression_level = 0;

    /// Checks that `path` ("-" is standard output) can be written, but leaves a file there untouched until
    /// the first flush, which keeps it as `path`.old. The new file has mode 0600.
    explicit RecordingWriter(const std::string& path, int compression_level = default_compression_level);
    ~RecordingWriter() override;

    /// Buffers the samples; flushes by itself when enough have gathered.
    void consume(const Profile& profile, const SampleBatch& batch) override;
    /// Sends all that is new, in the profile and the buffer, on its way to the file.
    void flush(const Profile& profile);
    /// Flushes, marks the file as finished (unless the profile is itself incomplete) and waits for the
    /// writes.
    void finish(const Profile& profile);
    /// May be called from any thread.
    std::uint64_t bytes_written() const noexcept;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace prof
