#pragma once

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include <cstdint>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>

// A page's data: columns of numbers and a JSON text, which assets/payload.js reads.
namespace prof::formats::html {

inline void append_number(std::string& out, std::uint64_t number) {
    protozero::add_varint_to_buffer(&out, number);
}

inline void append_column(std::string& out, std::string_view column) {
    append_number(out, column.size());
    out += column;
}

/// A column for each byte of the numbers, since their high bytes compress far better apart from the low ones.
void append_planes(std::string& out, std::span<const std::uint64_t> numbers);

/// Writes the data and the script that shows it. Compressed and in base64, no name can end its element.
void write_payload(std::ostream& out, std::string_view json, std::string_view columns,
                   std::string_view script);

}  // namespace prof::formats::html
