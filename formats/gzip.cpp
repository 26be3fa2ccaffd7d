#include "gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <new>
#include <ostream>

namespace prof::formats {

GzipWriter::GzipWriter(std::ostream& out) : out_(out), stream_(std::make_unique<z_stream>()) {
    constexpr int gzip_wrapper = 16;
    constexpr int memory_level = 8;
    if (deflateInit2(stream_.get(), Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + gzip_wrapper, memory_level,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        throw std::bad_alloc();
    }
}

GzipWriter::~GzipWriter() {
    deflateEnd(stream_.get());
}

void GzipWriter::write(std::string_view bytes) {
    while (!bytes.empty()) {
        const std::string_view piece = bytes.substr(0, 1 << 30);  // zlib counts in 32 bits.
        stream_->next_in = reinterpret_cast<const Bytef*>(piece.data());
        stream_->avail_in = static_cast<uInt>(piece.size());
        drain(Z_NO_FLUSH);
        bytes.remove_prefix(piece.size());
    }
}

void GzipWriter::finish() {
    drain(Z_FINISH);
}

void GzipWriter::drain(int flush) {
    char buffer[16384];
    do {
        stream_->next_out = reinterpret_cast<Bytef*>(buffer);
        stream_->avail_out = sizeof buffer;
        deflate(stream_.get(), flush);
        out_.write(buffer, static_cast<std::streamsize>(sizeof buffer - stream_->avail_out));
    } while (stream_->avail_out == 0);
}

}  // namespace prof::formats
