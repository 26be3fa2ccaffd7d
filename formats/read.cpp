#include <sys/stat.h>
#include <prof/formats/read.hpp>
#include <prof/recording.hpp>

#include "base/file.hpp"

namespace prof::formats {

Profile read_profile(const std::string& path, SampleSink& sink, const ReadOptions& options) {
    const base::Descriptor file =
        path == "-" ? base::Descriptor(dup(STDIN_FILENO)) : base::open_for_reading(path);
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0)
        throw base::system_error("cannot read '" + path + "'", errno);
    std::uint64_t done = 0;
    const ByteSource source = [&](std::span<std::uint8_t> buffer) {
        const ssize_t size = base::read_some(file.get(), buffer.data(), buffer.size());
        if (size < 0) throw base::system_error("cannot read '" + path + "'", errno);
        if (options.progress) options.progress(done += size, status.st_size);
        return static_cast<std::size_t>(size);
    };
    return read_recording(source, sink);
}

}  // namespace prof::formats
