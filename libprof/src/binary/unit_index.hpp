#pragma once

#include <elfutils/libdw.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace prof::binary {

/// Address ranges, each with a value, for look-up by address.
template <class Value>
class RangeIndex {
public:
    void add_ranges_of(Dwarf_Die die, const Value& value) {
        Dwarf_Addr base = 0;
        Dwarf_Addr start = 0;
        Dwarf_Addr end = 0;
        for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
            // Linkers move what they discard to address 0 or 1.
            if (start > 1 && start < end) ranges_.push_back({start, end, value});
        }
    }
    /// Of equal ranges, as a template instantiated in several units gives, find() takes the first added.
    void sort() {
        std::reverse(ranges_.begin(), ranges_.end());
        std::stable_sort(ranges_.begin(), ranges_.end(),
                         [](const Range& one, const Range& other) { return one.start < other.start; });
    }
    const Value* find(std::uint64_t address) const {
        auto after =
            std::upper_bound(ranges_.begin(), ranges_.end(), address,
                             [](std::uint64_t wanted, const Range& range) { return wanted < range.start; });
        for (int tries = 0; tries < 8 && after != ranges_.begin(); ++tries) {
            if (address < (--after)->end) return &after->value;
        }
        return nullptr;
    }

private:
    struct Range {
        std::uint64_t start;
        std::uint64_t end;
        Value value;
    };
    std::vector<Range> ranges_;
};

/// The functions and scopes of one compilation unit, from a single walk. libdw would walk it for every
/// question.
class UnitIndex {
public:
    explicit UnitIndex(Dwarf_Die unit);

    /// The out-of-line function that holds the address; null if none.
    const Dwarf_Die* function(std::uint64_t address) const { return functions_.find(address); }
    /// The namespace, class or function that directly holds one of those; null at the top.
    const Dwarf_Die* scope_of(const Dwarf_Die& die) const;

private:
    struct Scope {
        Dwarf_Die die;
        std::uint32_t parent;
    };
    void walk(Dwarf_Die& parent, std::uint32_t scope, int depth);

    RangeIndex<Dwarf_Die> functions_;
    std::vector<Scope> scopes_;  ///< In the unit's order.
};

/// Deeper than compilers nest entries, yet safe for the stack.
inline constexpr int deepest_nesting = 512;

}  // namespace prof::binary
