// What a call's arguments and result say about it. With a constant row, all of this folds away.
#pragma once

#if defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "shim.h"

struct Call {
    Word a, b, c, d;
    Word r;
};

typedef char Vector __attribute__((vector_size(16), aligned(1), may_alias));

/// The number of the first lane that is set, or 16 or more.
ALWAYS_INLINE Word first_lane(Vector lanes) {
#if defined(__x86_64__)
    return __builtin_ctz(__builtin_ia32_pmovmskb128(lanes) | 1 << sizeof lanes);
#else
    const uint64_t nibbles = vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16((uint16x8_t)lanes, 4)), 0);
    return nibbles != 0 ? (Word)__builtin_ctzll(nibbles) / 4 : sizeof lanes;
#endif
}

/// How many bytes are the same, up to `most` and, for strings, the terminator. It reads ahead, but never into
/// a page that the real function had no need to read.
ALWAYS_INLINE Word same_bytes(Word left, Word right, Word most, bool strings) {
    const Word last_whole_vector = SMALLEST_PAGE - sizeof(Vector);
    for (Word size = 0; size < most;) {
        if (LIKELY((left + size) % SMALLEST_PAGE <= last_whole_vector &&
                   (right + size) % SMALLEST_PAGE <= last_whole_vector)) {
            const Vector letters = *(const Vector*)(left + size);
            Vector stops = (Vector)(letters != *(const Vector*)(right + size));
            if (strings) stops |= (Vector)(letters == 0);
            const Word stop = first_lane(stops);
            if (stop < sizeof(Vector)) return size + stop < most ? size + stop : most;
            size += sizeof(Vector);
        } else {
            const char letter = ((const char*)left)[size];
            if ((strings && letter == 0) || letter != ((const char*)right)[size]) return size;
            ++size;
        }
    }
    return most;
}

ALWAYS_INLINE Word common_prefix(Word left, Word right) {
    return same_bytes(left, right, SIZE_MAX, true);
}

ALWAYS_INLINE Word searched(Word text, Word found) {
    return found != 0 ? found - text : hooks[ROW_strlen].real(text, 0, 0, 0);
}

#define KIND(symbol, family, kind, ...) [ROW_##symbol] = CALL_##kind,
static const enum CallKind kinds[] = {CALL_FUNCTIONS(KIND)};
#undef KIND

struct Measure {
    Word size, first, second;
};

ALWAYS_INLINE struct Measure measure(enum CallRow row, struct Call call) {
    __attribute__((unused)) const Word a = call.a, b = call.b, c = call.c, d = call.d, r = call.r;
#define MEASURE(symbol, family, kind, size, first, second, ...) \
    if (row == ROW_##symbol) return (struct Measure){size, first, second};
    CALL_FUNCTIONS(MEASURE)
#undef MEASURE
    __builtin_unreachable();
}

ALWAYS_INLINE bool counted_before_call(enum CallRow row) {
    return kinds[row] < CALL_ALLOCATE;
}

/// The range whose countdown picks the calls to time. Each has its own, so that rare sizes are timed too.
ALWAYS_INLINE unsigned countdown_range(enum CallRow row, struct Call call) {
    return kinds[row] < CALL_STRING_LENGTH ? calls_range_of(measure(row, call).size) : 0;
}

ALWAYS_INLINE unsigned alignment_of(enum CallRow row, Word address) {
    if ((kinds[row] == CALL_ALLOCATE || kinds[row] == CALL_RELEASE) && address == 0) return CALLS_NULL;
    return __builtin_ctzll(address | 64);
}
