#include "perfdata/byte_stream.hpp"

#include <sys/mman.h>

namespace prof::formats::perfdata {

bool ByteStream::skip(std::uint64_t size, std::vector<std::uint8_t>* copy) {
    while (size > 0) {
        const base::Bytes piece = peek(std::min<std::uint64_t>(size, 64 << 10));
        if (piece.empty()) return false;
        if (copy != nullptr) copy->insert(copy->end(), piece.begin(), piece.end());
        advance(piece.size());
        size -= piece.size();
    }
    return true;
}

void MappedStream::extend(std::size_t /*size*/) {
    if (offset() + window_.size() == end_) return;
    constexpr std::uint64_t block_size = 4 << 20;
    constexpr std::uint64_t alignment = 64 << 10;  // The largest page size.
    const std::uint64_t start = offset() / alignment * alignment;
    const std::size_t size = std::min(block_size, end_ - start);
    void* block = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, input_.descriptor(), start);
    if (block == MAP_FAILED && errno == ENOMEM) throw std::bad_alloc();
    if (block == MAP_FAILED)
        throw base::system_error("cannot map " + input_.name(), errno,
                                 "Pipe it in: cat FILE | prof report -i -");
    owner_ = std::shared_ptr<void>(block, [size](void* address) { munmap(address, size); });
    window_ = base::Bytes(static_cast<const std::uint8_t*>(block), size).subspan(offset() - start);
    input_.report_progress(offset());
}

void BufferedStream::extend(std::size_t size) {
    if (window_.size() + unfilled_.size() < size) {
        const std::shared_ptr<std::uint8_t> block(
            new std::uint8_t[block_size], [counted = census_](const std::uint8_t* bytes) { delete[] bytes; });
        std::copy(window_.begin(), window_.end(), block.get());
        window_ = {block.get(), window_.size()};
        unfilled_ = {block.get() + window_.size(), block_size - window_.size()};
        owner_ = block;
    }
    for (std::size_t count = 1; window_.size() < size && count > 0;) {
        count = source_(unfilled_);
        window_ = {window_.data(), window_.size() + count};
        unfilled_ = unfilled_.subspan(count);
    }
}

}  // namespace prof::formats::perfdata
