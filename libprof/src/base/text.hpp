#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace prof::base {

inline std::string_view trim(std::string_view text) noexcept {
    constexpr std::string_view blanks = " \t\r\n";
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

/// Removes the text up to the first separator, and the separator, and returns that text.
inline std::string_view take_until(std::string_view& text, char separator) noexcept {
    const std::string_view piece = text.substr(0, text.find(separator));
    text.remove_prefix(piece.size() < text.size() ? piece.size() + 1 : piece.size());
    return piece;
}

/// The trimmed pieces between separators, less the empty ones.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    while (!text.empty()) {
        if (const auto piece = trim(take_until(text, separator)); !piece.empty()) pieces.push_back(piece);
    }
    return pieces;
}

/// ASCII only, whatever the locale.
inline std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    }
    return lower;
}

/// The whole of the text as a number, whatever the locale. `radix` applies to integers.
template <class Number>
std::optional<Number> parse_number(std::string_view text, [[maybe_unused]] int radix = 10) noexcept {
    Number value{};
    const char* end = text.data() + text.size();
    std::from_chars_result result{};
    if constexpr (std::is_integral_v<Number>) {
        result = std::from_chars(text.data(), end, value, radix);
    } else {
        result = std::from_chars(text.data(), end, value);
    }
    if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
    return value;
}

/// "1,234,567", in every locale.
inline std::string format_count(std::uint64_t count) {
    std::string digits = std::to_string(count);
    for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
    return digits;
}

inline std::string_view base_name(std::string_view path) noexcept {
    return path.substr(path.rfind('/') + 1);
}

}  // namespace prof::base
