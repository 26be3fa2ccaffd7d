#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace prof {

/// The id that refers to no row: none<StackId>.
template <class Id>
inline constexpr Id none = Id{UINT32_MAX};

/// An id's row number, for arrays kept beside a table.
template <class Id>
constexpr std::uint32_t index(Id id) noexcept {
    return static_cast<std::uint32_t>(id);
}

/// Rows that are only ever appended, addressed by a typed id. Ids count up from 0.
template <class Id, class Row>
class Table {
public:
    Id add(Row row) {
        rows_.push_back(std::move(row));
        return Id{size() - 1};
    }
    Row& operator[](Id id) noexcept { return rows_[index(id)]; }
    const Row& operator[](Id id) const noexcept { return rows_[index(id)]; }
    std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(rows_.size()); }
    bool empty() const noexcept { return rows_.empty(); }
    auto begin() const noexcept { return rows_.begin(); }
    auto end() const noexcept { return rows_.end(); }

private:
    std::vector<Row> rows_;
};

/// A column whose cells are lists, kept in one array.
template <class Item>
class ListColumn {
public:
    void push_back(std::span<const Item> cell) {
        items_.insert(items_.end(), cell.begin(), cell.end());
        ends_.push_back(items_.size());
    }
    std::span<const Item> operator[](std::size_t row) const noexcept {
        const std::size_t start = row == 0 ? 0 : ends_[row - 1];
        return {items_.data() + start, ends_[row] - start};
    }
    std::size_t size() const noexcept { return ends_.size(); }
    bool empty() const noexcept { return ends_.empty(); }
    void clear() noexcept {
        items_.clear();
        ends_.clear();
    }

private:
    std::vector<Item> items_;
    std::vector<std::size_t> ends_;
};

}  // namespace prof
