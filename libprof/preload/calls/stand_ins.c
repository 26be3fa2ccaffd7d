// Plain versions of the wrapped functions, for calls that come before the real ones can be looked up: from
// IFUNC resolvers while the shim is not yet relocated, and from dlsym itself.
#include "shim.h"

enum { HEAP_ALIGNMENT = 16 };

__attribute__((aligned(HEAP_ALIGNMENT))) unsigned char early_heap[EARLY_HEAP_BYTES];
static Word early_heap_used;

/// Volatile, or the compiler would turn these loops into calls of the functions that they stand in for.
static volatile unsigned char* bytes_at(Word address) {
    return (volatile unsigned char*)address;
}

static Word fill(Word to, Word value, Word size, Word room) {
    if (size > room) __builtin_trap();
    for (Word at = 0; at < size; ++at) bytes_at(to)[at] = (unsigned char)value;
    return to;
}

Word move(Word to, Word from, Word size, Word room) {
    if (size > room) __builtin_trap();
    for (Word step = 0; step < size; ++step) {
        const Word at = to < from ? step : size - 1 - step;
        bytes_at(to)[at] = bytes_at(from)[at];
    }
    return to;
}

static Word compare(Word left, Word right, Word size) {
    for (Word at = 0; at < size; ++at) {
        const int difference = bytes_at(left)[at] - bytes_at(right)[at];
        if (difference != 0) return (Word)difference;
    }
    return 0;
}

static Word find(Word start, Word value, Word size) {
    for (Word at = 0; at < size; ++at) {
        if (bytes_at(start)[at] == (unsigned char)value) return start + at;
    }
    return 0;
}

Word length(Word text) {
    return find(text, 0, SIZE_MAX) - text;
}

/// Zeroed, and never reused. The size is kept in front.
static Word allocate(Word size) {
    if (size > EARLY_HEAP_BYTES) return 0;
    const Word taken = HEAP_ALIGNMENT + (size / HEAP_ALIGNMENT + 1) * HEAP_ALIGNMENT;
    const Word offset = ATOMIC_ADD(early_heap_used, taken);
    if (offset + taken > EARLY_HEAP_BYTES) return 0;
    move((Word)early_heap + offset, (Word)&size, sizeof size, sizeof size);
    return (Word)early_heap + offset + HEAP_ALIGNMENT;
}

Word reallocate(Word old, Word size) {
    if (old != 0 && !is_early_allocation(old)) return 0;
    const Function real_malloc = LOAD(hooks[ROW_malloc].real);
    const Word fresh = real_malloc != NULL ? real_malloc(size, 0, 0, 0) : allocate(size);
    if (old == 0 || fresh == 0) return fresh;
    Word old_size = 0;
    move((Word)&old_size, old - HEAP_ALIGNMENT, sizeof old_size, sizeof old_size);
    return move(fresh, old, old_size < size ? old_size : size, size);
}

Word stand_in(enum CallRow row, Word a, Word b, Word c, Word d) {
#define STAND_IN(symbol, family, kind, size, first, second, action) \
    if (row == ROW_##symbol) return action;
    CALL_FUNCTIONS(STAND_IN)
#undef STAND_IN
    __builtin_unreachable();
}
