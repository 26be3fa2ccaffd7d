#pragma once

#include <prof/error.hpp>

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace prof::base {

using Bytes = std::span<const std::uint8_t>;

inline std::string_view as_text(Bytes bytes) noexcept {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes as_bytes(std::string_view text) noexcept {
    return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

/// The text before the first NUL, or all of it.
inline std::string_view as_c_string(Bytes bytes) noexcept {
    const std::string_view text = as_text(bytes);
    return text.substr(0, text.find('\0'));
}

/// Lower-case hex, as build ids are written.
inline std::string to_hex(Bytes bytes) {
    std::string hex;
    for (const std::uint8_t byte : bytes)
        hex += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    return hex;
}

/// A value at an address that need not be aligned.
template <class T>
T load(const std::uint8_t* address) noexcept {
    T value;
    std::memcpy(&value, address, sizeof value);
    return value;
}

/// Reads untrusted bytes front to back. Reading past the end throws Error(bad_format).
class Cursor {
public:
    explicit Cursor(Bytes bytes) noexcept : rest_(bytes) {}

    Bytes take(std::uint64_t size) {
        if (size > rest_.size()) overrun();
        const Bytes taken = rest_.first(size);
        rest_ = rest_.subspan(size);
        return taken;
    }
    Bytes take_array(std::uint64_t count, std::size_t item_size) {
        std::uint64_t size = 0;
        if (__builtin_mul_overflow(count, item_size, &size)) overrun();
        return take(size);
    }
    template <class T>
    T read() {
        return load<T>(take(sizeof(T)).data());
    }
    /// Unsigned LEB128.
    std::uint64_t varint() {
        std::uint64_t value = 0;
        for (unsigned shift = 0; shift < 64; shift += 7) {
            const auto byte = read<std::uint8_t>();
            value |= std::uint64_t{byte & 0x7fU} << shift;
            if (byte < 0x80) return value;
        }
        overrun();
    }
    Bytes rest() const noexcept { return rest_; }
    bool empty() const noexcept { return rest_.empty(); }

private:
    [[noreturn, gnu::cold, gnu::noinline]] static void overrun() {
        throw Error(ErrorCode::bad_format, "a field runs past the end of its record");
    }
    Bytes rest_;
};

}  // namespace prof::base
