#pragma once

#include <cstdint>

namespace prof::base {

/// 0 if the whole is.
constexpr double percent(std::uint64_t part, std::uint64_t whole) noexcept {
    return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

/// The least part that makes up a percentage of the whole.
constexpr std::uint64_t least_part(double percentage, std::uint64_t whole) noexcept {
    if (percentage >= 100) return whole;
    const double exact = percentage * static_cast<double>(whole) / 100;
    const auto part = static_cast<std::uint64_t>(exact);
    return static_cast<double>(part) < exact ? part + 1 : part;
}

}  // namespace prof::base
