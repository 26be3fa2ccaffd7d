#include "html/payload.hpp"

#include <zlib.h>

#include <bit>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <new>
#include <ostream>

#include "html/assets.hpp"

namespace prof::formats::html {
namespace {

// Browsers can inflate by themselves, but cannot read zstd.
std::string deflated(std::string_view bytes) {
    uLongf size = compressBound(bytes.size());
    std::string packed(size, '\0');
    if (compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()),
                 bytes.size()) != Z_OK) {
        throw std::bad_alloc();
    }
    packed.resize(size);
    return packed;
}

std::string base64(const std::string& bytes) {
    namespace iterators = boost::archive::iterators;
    using Encoder = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
    return {Encoder(bytes.data()), Encoder(bytes.data() + bytes.size())};
}

}  // namespace

void append_planes(std::string& out, std::span<const std::uint64_t> numbers) {
    std::uint64_t bits = 0;
    for (const std::uint64_t number : numbers) bits |= number;
    const auto planes = static_cast<unsigned>(std::bit_width(bits) + 7) / 8;
    append_number(out, planes);
    for (unsigned plane = 0; plane < planes; ++plane) {
        append_number(out, numbers.size());
        for (const std::uint64_t number : numbers) out += static_cast<char>(number >> 8 * plane);
    }
}

void write_payload(std::ostream& out, std::string_view json, std::string_view columns,
                   std::string_view script) {
    out << "<div id=\"app\"></div>\n"
        << R"(<script type="text/plain" id="tables">)" << base64(deflated(json)) << "</script>\n"
        << R"(<script type="text/plain" id="columns">)" << base64(deflated(columns)) << "</script>\n"
        << "<script type=\"module\">" << assets::common_script << script << "</script>\n";
}

}  // namespace prof::formats::html
