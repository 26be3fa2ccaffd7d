#include "storage/chunk.hpp"

#include <zlib.h>

#include <bit>
#include <cstddef>

namespace prof::storage {
namespace {

static_assert(std::endian::native == std::endian::little);

struct [[gnu::packed]] StoredHeader {
    std::uint32_t magic;
    std::uint32_t skippable_size;
    ChunkType type;
    std::uint64_t first;
    std::uint32_t rows;
    std::uint32_t content_size;
    std::uint32_t frame_size;
    std::uint32_t body_checksum;
    std::uint32_t header_checksum;
};
static_assert(sizeof(StoredHeader) == ChunkHeader::size);

constexpr std::uint32_t least_skippable_size = sizeof(StoredHeader) - offsetof(StoredHeader, type);

std::uint32_t header_checksum(const StoredHeader& stored) noexcept {
    return checksum(
        {reinterpret_cast<const std::uint8_t*>(&stored), offsetof(StoredHeader, header_checksum)});
}

}  // namespace

std::string name_of(ChunkType type) {
    return {reinterpret_cast<const char*>(&type), sizeof type};
}

bool is_optional(ChunkType type) noexcept {
    const auto letter = static_cast<std::uint8_t>(type);
    return letter >= 'a' && letter <= 'z';
}

std::uint32_t checksum(base::Bytes bytes) noexcept {
    return crc32_z(0, bytes.data(), bytes.size());
}

std::optional<ChunkHeader> ChunkHeader::parse(const std::uint8_t* bytes) noexcept {
    const auto stored = base::load<StoredHeader>(bytes);
    if (stored.magic != chunk_magic || stored.skippable_size < least_skippable_size ||
        stored.header_checksum != header_checksum(stored)) {
        return std::nullopt;
    }
    return ChunkHeader{.type = stored.type,
                       .first = stored.first,
                       .rows = stored.rows,
                       .content_size = stored.content_size,
                       .extra_size = stored.skippable_size - least_skippable_size,
                       .frame_size = stored.frame_size,
                       .body_checksum = stored.body_checksum};
}

void ChunkHeader::store(std::uint8_t* bytes) const noexcept {
    StoredHeader stored{.magic = chunk_magic,
                        .skippable_size = least_skippable_size + extra_size,
                        .type = type,
                        .first = first,
                        .rows = rows,
                        .content_size = content_size,
                        .frame_size = frame_size,
                        .body_checksum = body_checksum};
    stored.header_checksum = header_checksum(stored);
    std::memcpy(bytes, &stored, sizeof stored);
}

}  // namespace prof::storage
