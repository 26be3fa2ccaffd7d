#include "binary/unit_index.hpp"

#include <dwarf.h>

namespace prof::binary {

UnitIndex::UnitIndex(Dwarf_Die unit) {
    walk(unit, UINT32_MAX, 0);
    functions_.sort();
}

void UnitIndex::walk(Dwarf_Die& parent, std::uint32_t scope, int depth) {
    Dwarf_Die die;
    if (depth > deepest_nesting || dwarf_child(&parent, &die) != 0) return;
    do {
        switch (dwarf_tag(&die)) {
            case DW_TAG_subprogram:
                if (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)) {
                    functions_.add_ranges_of(die, die);
                }
                [[fallthrough]];  // Lambdas and local classes are inside their function.
            case DW_TAG_namespace:
            case DW_TAG_class_type:
            case DW_TAG_structure_type:
            case DW_TAG_union_type:
            case DW_TAG_enumeration_type:
            case DW_TAG_module:
                scopes_.push_back({die, scope});
                walk(die, static_cast<std::uint32_t>(scopes_.size() - 1), depth + 1);
                break;
            case DW_TAG_lexical_block:
                walk(die, scope, depth + 1);
                break;
            default:
                break;
        }
    } while (dwarf_siblingof(&die, &die) == 0);
}

const Dwarf_Die* UnitIndex::scope_of(const Dwarf_Die& die) const {
    const auto found =
        std::lower_bound(scopes_.begin(), scopes_.end(), die.addr,
                         [](const Scope& scope, const void* wanted) { return scope.die.addr < wanted; });
    if (found == scopes_.end() || found->die.addr != die.addr || found->parent == UINT32_MAX) return nullptr;
    return &scopes_[found->parent].die;
}

}  // namespace prof::binary
