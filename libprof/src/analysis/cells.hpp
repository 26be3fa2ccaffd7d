#pragma once

#include <prof/analysis.hpp>

#include <string>
#include <unordered_map>
#include <vector>

#include "base/id_map.hpp"

namespace prof::analysis {

inline constexpr std::uint64_t cacheline_size = 64;
inline constexpr std::uint64_t page_size = 4096;

/// Whether a key has a value at every frame of a stack, rather than one for the whole sample.
constexpr bool is_code_key(SortKey key) noexcept {
    return key >= SortKey::dso && key <= SortKey::srcline;
}

constexpr bool is_branch_key(SortKey key) noexcept {
    return key >= SortKey::dso_from && key <= SortKey::branch_cycles;
}

/// The values of one sort key, numbered. Values that read the same are one, unless they are functions.
class Column {
public:
    Column(const Summary& summary, const FunctionNames& names, SortKey key)
        : summary_(summary), names_(names), key_(key) {}

    SortKey key() const noexcept { return key_; }
    /// For a code key.
    std::uint32_t cell_at(const Location& location, const Frame& frame) {
        return number(code_value(location, frame));
    }
    /// For any other key.
    std::uint32_t cell_of(const SampleSum& sum) { return number(sample_value(sum)); }
    const Cell& operator[](std::uint32_t cell) const noexcept { return cells_[cell]; }

private:
    std::uint64_t code_value(const Location& location, const Frame& frame) const;
    std::uint64_t sample_value(const SampleSum& sum) const;
    std::uint64_t branch_value(LocationId end) const;
    Cell describe(std::uint64_t value) const;
    std::uint32_t number(std::uint64_t value);

    const Summary& summary_;
    const FunctionNames& names_;
    SortKey key_;
    base::IdMap<std::uint32_t> by_value_;
    std::unordered_map<std::string, std::uint32_t> by_text_;
    std::vector<Cell> cells_;
};

}  // namespace prof::analysis
