#pragma once

#include <array>
#include <string_view>

#include "calls/functions.h"

namespace prof::calls {

struct Row {
    std::string_view symbol;
    std::string_view family;
    CallKind kind;

    bool answers_to(std::string_view name) const noexcept { return name == symbol || name == family; }
};

#define PROF_CALL_ROW(symbol, family, kind, ...) Row{#symbol, #family, CALL_##kind},
inline constexpr std::array<Row, CALL_ROWS> rows{CALL_FUNCTIONS(PROF_CALL_ROW)};
#undef PROF_CALL_ROW

/// Null for an unknown symbol.
inline const Row* find_row(std::string_view symbol) noexcept {
    for (const Row& row : rows) {
        if (row.symbol == symbol) return &row;
    }
    return nullptr;
}

constexpr bool has_second_address(CallKind kind) noexcept {
    return kind == CALL_COPY || kind == CALL_MOVE || kind == CALL_COMPARE || kind == CALL_STRING_COMPARE;
}

}  // namespace prof::calls
