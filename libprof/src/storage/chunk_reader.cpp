#include "storage/chunk_reader.hpp"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <array>

namespace prof {
namespace {

constexpr std::size_t signature_size = 12;

}  // namespace

bool is_recording(std::span<const std::uint8_t> start) noexcept {
    std::array<std::uint8_t, storage::ChunkHeader::size> expected{};
    storage::ChunkHeader{.type = storage::ChunkType::start}.store(expected.data());
    std::size_t wrong = 0;
    for (std::size_t at = 0; at < std::min(start.size(), signature_size); ++at)
        wrong += start[at] != expected[at] ? 1 : 0;
    // A recording that is cut or damaged even here is still one.
    return !start.empty() && wrong <= (start.size() >= signature_size ? 1 : 0);
}

namespace storage {

ChunkReader::ChunkReader(ByteSource source)
    : source_(std::move(source)), buffer_(256 << 10), decompressor_(ZSTD_createDCtx(), &ZSTD_freeDCtx) {
    if (!decompressor_) throw std::bad_alloc();
    fill(signature_size);
    if (!is_recording({buffer_.data(), end_})) {
        throw Error(ErrorCode::bad_format, "the input is not a prof recording",
                    "Make one with 'prof record', or from a perf.data with 'prof convert'.");
    }
}

std::optional<Chunk> ChunkReader::next() {
    while (fill(ChunkHeader::size)) {
        const std::optional<ChunkHeader> header = ChunkHeader::parse(&buffer_[start_]);
        if (!header) {
            skip_to_next_magic();
            continue;
        }
        const std::uint64_t size = ChunkHeader::size + header->extra_size + header->frame_size;
        check_limits(*header, size);
        if (!fill(size)) break;
        const bool sound = unpack(*header, base::Bytes(&buffer_[start_], size).subspan(ChunkHeader::size));
        const Chunk chunk{*header, offset_, content_};
        advance(size);
        if (sound) return chunk;
        discard(chunk);
    }
    return std::nullopt;
}

bool ChunkReader::fill(std::size_t size) {
    if (end_ - start_ >= size) return true;
    std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
    end_ -= std::exchange(start_, 0);
    if (buffer_.size() < size) buffer_.resize(size);
    while (end_ < size) {
        const std::size_t count = source_(std::span(buffer_).subspan(end_));
        if (count == 0) return false;
        end_ += count;
    }
    return true;
}

void ChunkReader::advance(std::size_t size) noexcept {
    start_ += size;
    offset_ += size;
}

void ChunkReader::skip_to_next_magic() noexcept {
    const std::uint8_t* here = &buffer_[start_];
    const std::size_t rest = end_ - start_;
    const void* found = memmem(here + 1, rest - 1, &chunk_magic, sizeof chunk_magic);
    const std::size_t size =
        found != nullptr ? static_cast<const std::uint8_t*>(found) - here : rest - (sizeof chunk_magic - 1);
    damage_.add(offset_, size);
    advance(size);
}

void ChunkReader::check_limits(const ChunkHeader& header, std::uint64_t size) {
    const char* excess = nullptr;
    if (header.rows > max_chunk_rows) {
        excess = "has more rows";
    } else if (header.content_size > max_content_size || header.frame_size > max_frame_size ||
               header.extra_size > max_extra_size) {
        excess = "is larger";
    } else if (budget_.charge(header) > offset_ + size) {
        excess = "expands further";
    } else {
        return;
    }
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("the chunk at byte {} {} than the format's limits allow", offset_, excess),
                "prof writes no such file. Get the recording again from where it was made.");
}

bool ChunkReader::unpack(const ChunkHeader& header, base::Bytes body) {
    if (checksum(body) != header.body_checksum) return false;
    const base::Bytes frame = body.subspan(header.extra_size);
    content_.resize(header.content_size);
    return ZSTD_decompressDCtx(decompressor_.get(), content_.data(), content_.size(), frame.data(),
                               frame.size()) == content_.size();
}

}  // namespace storage
}  // namespace prof
