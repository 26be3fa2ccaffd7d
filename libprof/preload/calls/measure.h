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

#if defined(__x86_64__)
enum { BITS_PER_LANE = 1 };
ALWAYS_INLINE uint64_t lane_bits(Vector lanes) {
    return (unsigned)__builtin_ia32_pmovmskb128(lanes);
}
#else
enum { BITS_PER_LANE = 4 };
ALWAYS_INLINE uint64_t lane_bits(Vector lanes) {
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16((uint16x8_t)lanes, 4)), 0);
}
#endif

ALWAYS_INLINE Word bytes_to_page_end(Word left, Word right) {
    const Word later =
        left % SMALLEST_PAGE > right % SMALLEST_PAGE ? left % SMALLEST_PAGE : right % SMALLEST_PAGE;
    return SMALLEST_PAGE - later;
}

/// Where two strings first differ or end. It reads ahead, but never into a page that strcmp had no need to
/// read.
ALWAYS_INLINE Word common_prefix(Word left, Word right) {
    for (Word size = 0;; ++size) {
        for (const Word end = size + bytes_to_page_end(left + size, right + size);
             size + sizeof(Vector) < end; size += sizeof(Vector)) {
            const Vector letters = *(const Vector*)(left + size);
            const Vector shared_letters = letters & (Vector)(letters == *(const Vector*)(right + size));
            const uint64_t lanes = lane_bits((Vector)(shared_letters == 0));
            if (lanes != 0) return size + (unsigned)__builtin_ctzll(lanes) / BITS_PER_LANE;
        }
        const char letter = ((const char*)left)[size];
        if (letter == 0 || letter != ((const char*)right)[size]) return size;
    }
}

/// Where two buffers first differ, by halving.
ALWAYS_INLINE Word first_difference(Word left, Word right, Word size) {
    Word same = 0;
    while (size > 1) {
        const Word half = size / 2;
        const bool differs = (int)hooks[ROW_memcmp].real(left + same, right + same, half, 0) != 0;
        same += differs ? 0 : half;
        size = differs ? half : size - half;
    }
    return same;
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
