#pragma once

#include <iosfwd>
#include <memory>
#include <string_view>

struct z_stream_s;

namespace prof::formats {

/// Compresses into a stream, piece by piece.
class GzipWriter {
public:
    explicit GzipWriter(std::ostream& out);
    GzipWriter(const GzipWriter&) = delete;
    ~GzipWriter();

    void write(std::string_view bytes);
    void finish();

private:
    void drain(int flush);

    std::ostream& out_;
    std::unique_ptr<z_stream_s> stream_;
};

}  // namespace prof::formats
