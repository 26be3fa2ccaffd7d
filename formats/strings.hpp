#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace prof::formats {

/// Numbers strings from 0, in the order of their first use.
class StringTable {
public:
    std::uint32_t operator()(const std::string& text) {
        const auto [entry, added] = numbers_.try_emplace(text, static_cast<std::uint32_t>(strings_.size()));
        if (added) strings_.push_back(text);
        return entry->second;
    }
    const std::vector<std::string>& strings() const noexcept { return strings_; }

private:
    std::unordered_map<std::string, std::uint32_t> numbers_;
    std::vector<std::string> strings_;
};

}  // namespace prof::formats
