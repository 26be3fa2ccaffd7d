// Input that starts like a recording is read as it is. Any other is a run of plain chunks, which are sealed
// first, so that mutations get past the checksums: type (4 bytes), first row, rows and size (varints),
// content.
#include <prof/recording.hpp>

#include <algorithm>

#include "check_profile.hpp"
#include "storage/chunk_writer.hpp"

using namespace prof;

namespace {

std::vector<std::uint8_t> seal(base::Bytes input) {
    storage::ChunkSealer sealer(1);
    const base::Bytes start = sealer.seal({storage::ChunkType::start, storage::format_version, 0, {}});
    std::vector<std::uint8_t> file(start.begin(), start.end());
    try {
        for (base::Cursor cursor(input); !cursor.empty();) {
            storage::PlainChunk chunk{cursor.read<storage::ChunkType>(),
                                      cursor.varint(),
                                      static_cast<std::uint32_t>(cursor.varint()),
                                      {}};
            chunk.content.raw(cursor.take(cursor.varint()));
            chunk.rows %= storage::max_chunk_rows + 2;
            chunk.block_ends = {chunk.content.bytes().size()};
            const base::Bytes sealed = sealer.seal(chunk);
            file.insert(file.end(), sealed.begin(), sealed.end());
        }
    } catch (const Error&) {
        // The chunks before the one that is cut still count.
    }
    return file;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    base::Bytes rest(data, size);
    std::vector<std::uint8_t> sealed;
    if (!is_recording(rest)) rest = sealed = seal(rest);
    const ByteSource source = [&](std::span<std::uint8_t> buffer) {
        const std::size_t count = std::min(buffer.size(), rest.size());
        std::copy_n(rest.begin(), count, buffer.begin());
        rest = rest.subspan(count);
        return count;
    };
    fuzz::check_reader([&](SampleSink& sink) { return read_recording(source, sink); });
    return 0;
}
