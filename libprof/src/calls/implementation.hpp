#pragma once

#include <cstddef>

#include "calls/functions.h"

namespace prof::calls {

/// Calls a function by the signature of its kind. Arguments that the kind lacks are ignored.
template <CallKind kind>
[[gnu::always_inline]] inline std::ptrdiff_t invoke(void* code, char* first, char* second, int byte,
                                                    std::size_t size) {
    const auto as_offset = [&](const void* result) {
        return result != nullptr ? static_cast<const char*>(result) - first : -1;
    };
    if constexpr (kind == CALL_FILL || kind == CALL_FIND) {
        return as_offset(reinterpret_cast<void* (*)(void*, int, std::size_t)>(code)(first, byte, size));
    } else if constexpr (kind == CALL_COPY || kind == CALL_MOVE) {
        return as_offset(
            reinterpret_cast<void* (*)(void*, const void*, std::size_t)>(code)(first, second, size));
    } else if constexpr (kind == CALL_COMPARE) {
        return reinterpret_cast<int (*)(const void*, const void*, std::size_t)>(code)(first, second, size);
    } else if constexpr (kind == CALL_STRING_LENGTH) {
        return static_cast<std::ptrdiff_t>(reinterpret_cast<std::size_t (*)(const char*)>(code)(first));
    } else if constexpr (kind == CALL_STRING_COMPARE) {
        return reinterpret_cast<int (*)(const char*, const char*)>(code)(first, second);
    } else {
        return as_offset(reinterpret_cast<char* (*)(const char*, int)>(code)(first, byte));
    }
}

/// Returns `action.operator()<kind>()`, for a replayable kind that is known only at run time.
template <class Action>
auto with_kind(CallKind kind, Action action) {
    switch (kind) {
        case CALL_FILL:
            return action.template operator()<CALL_FILL>();
        case CALL_COPY:
        case CALL_MOVE:
            return action.template operator()<CALL_COPY>();
        case CALL_COMPARE:
            return action.template operator()<CALL_COMPARE>();
        case CALL_FIND:
            return action.template operator()<CALL_FIND>();
        case CALL_STRING_LENGTH:
            return action.template operator()<CALL_STRING_LENGTH>();
        case CALL_STRING_COMPARE:
            return action.template operator()<CALL_STRING_COMPARE>();
        default:
            return action.template operator()<CALL_STRING_FIND>();
    }
}

constexpr bool writes(CallKind kind) noexcept {
    return kind == CALL_FILL || kind == CALL_COPY || kind == CALL_MOVE;
}

constexpr bool takes_string(CallKind kind) noexcept {
    return kind >= CALL_STRING_LENGTH;
}

}  // namespace prof::calls
