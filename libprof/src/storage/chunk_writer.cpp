#include "storage/chunk_writer.hpp"

#include <fmt/core.h>
#include <zstd.h>

#include "base/thread.hpp"

namespace prof::storage {
namespace {

constexpr std::size_t max_queued_bytes = 4 << 20;
// A zstd block has its own entropy tables, which a shorter one does not repay.
constexpr std::size_t least_block_size = 128;

std::size_t checked(std::size_t result) {
    if (ZSTD_isError(result) != 0)
        throw Error(ErrorCode::io,
                    std::string("cannot compress the recording: ") + ZSTD_getErrorName(result));
    return result;
}

// Only zstd's optimal parser sees that short matches in these columns cost more than they save, which is
// worth 5%. It manages a few MB a second, so it gets the small chunks of an ordinary rate, and the code at
// the end.
int automatic_level(const PlainChunk& chunk) noexcept {
    const std::size_t small = chunk.type == ChunkType::code ? 256 << 10 : 48 << 10;
    return chunk.content.bytes().size() <= small ? 15 : 5;
}

}  // namespace

PlainChunk::PlainChunk(ChunkType type, std::uint64_t first, std::uint32_t rows, const ContentWriter& columns)
    : type(type), first(first), rows(rows) {
    std::size_t block_start = 0;
    for (const ColumnWriter& column : columns.columns()) {
        content.text(base::as_text(column.bytes()));
        if (content.bytes().size() - block_start < least_block_size) continue;
        block_start = content.bytes().size();
        block_ends.push_back(block_start);
    }
    if (!block_ends.empty()) block_ends.pop_back();
    block_ends.push_back(content.bytes().size());
}

ChunkSealer::ChunkSealer(int compression_level)
    : compressor_(ZSTD_createCCtx(), &ZSTD_freeCCtx), level_(compression_level) {
    if (compression_level < 0 || compression_level > ZSTD_maxCLevel()) {
        throw Error(ErrorCode::invalid_argument,
                    fmt::format("there is no compression level {}", compression_level),
                    fmt::format("Choose one from 1 to {}.", ZSTD_maxCLevel()));
    }
    if (!compressor_) throw std::bad_alloc();
    checked(ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_checksumFlag, 1));
}

base::Bytes ChunkSealer::seal(const PlainChunk& chunk) {
    const base::Bytes content = chunk.content.bytes();
    sealed_.assign(ChunkHeader::size, 0);
    sealed_.insert(sealed_.end(), chunk.extra.begin(), chunk.extra.end());
    const std::size_t frame_start = sealed_.size();
    sealed_.resize(frame_start + ZSTD_compressBound(content.size()) + 8 * chunk.block_ends.size());

    checked(ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_compressionLevel,
                                   level_ != 0 ? level_ : automatic_level(chunk)));
    checked(ZSTD_CCtx_setPledgedSrcSize(compressor_.get(), content.size()));
    ZSTD_outBuffer out{sealed_.data(), sealed_.size(), frame_start};
    ZSTD_inBuffer in{content.data(), 0, 0};
    for (const std::size_t end : chunk.block_ends) {
        in.size = end;
        const ZSTD_EndDirective directive = end == content.size() ? ZSTD_e_end : ZSTD_e_flush;
        if (checked(ZSTD_compressStream2(compressor_.get(), &out, &in, directive)) != 0)
            throw Error(ErrorCode::io, "cannot compress the recording: a chunk outgrew its bound");
    }
    sealed_.resize(out.pos);

    ChunkHeader header{.type = chunk.type,
                       .first = chunk.first,
                       .rows = chunk.rows,
                       .content_size = static_cast<std::uint32_t>(content.size()),
                       .frame_size = static_cast<std::uint32_t>(out.pos - frame_start)};
    if (const std::uint64_t least = budget_.charge(header); least > file_size_ + sealed_.size())
        sealed_.insert(sealed_.begin() + frame_start, least - file_size_ - sealed_.size(), 0);
    const base::Bytes body = base::Bytes(sealed_).subspan(ChunkHeader::size);
    header.extra_size = body.size() - header.frame_size;
    header.body_checksum = checksum(body);
    header.store(sealed_.data());
    file_size_ += sealed_.size();
    return sealed_;
}

ChunkWriter::ChunkWriter(const std::string& path, int compression_level)
    : sealer_(compression_level), file_(path) {}

ChunkWriter::~ChunkWriter() {
    stop_thread();
}

void ChunkWriter::push(PlainChunk chunk) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return queued_bytes_ < max_queued_bytes || failure_; });
    if (failure_) std::rethrow_exception(failure_);
    if (closing_) throw Error(ErrorCode::invalid_argument, "the recording is already finished");
    // With its signals blocked, SIGPIPE and SIGXFSZ become errors of write().
    if (!thread_.joinable()) thread_ = base::start_thread("prof-writer", [this] { run(); });
    queued_bytes_ += sizeof chunk + chunk.content.bytes().size();
    queue_.push_back(std::move(chunk));
    changed_.notify_all();
}

void ChunkWriter::close() {
    stop_thread();
    throw_if_failed();
    file_.close();
}

void ChunkWriter::throw_if_failed() {
    const std::lock_guard lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
}

void ChunkWriter::stop_thread() noexcept {
    {
        const std::lock_guard lock(mutex_);
        closing_ = true;
    }
    changed_.notify_all();
    if (thread_.joinable()) thread_.join();
}

void ChunkWriter::run() noexcept {
    std::unique_lock lock(mutex_);
    while (!failure_) {
        changed_.wait(lock, [&] { return !queue_.empty() || closing_; });
        if (queue_.empty()) return;
        const PlainChunk chunk = std::move(queue_.front());
        queue_.pop_front();
        lock.unlock();
        std::exception_ptr failure;
        try {
            const base::Bytes sealed = sealer_.seal(chunk);
            file_.write(sealed);
            bytes_written_ += sealed.size();
        } catch (...) {
            failure = std::current_exception();
        }
        lock.lock();
        failure_ = failure;
        queued_bytes_ -= sizeof chunk + chunk.content.bytes().size();
        changed_.notify_all();
    }
}

}  // namespace prof::storage
