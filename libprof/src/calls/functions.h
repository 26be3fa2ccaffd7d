// The functions that the shim wraps. Adding one takes a row here and nothing else.
#pragma once

/// What a function does, which decides when it can be counted and how it is replayed.
enum CallKind {
    // The arguments tell all: counted before the call, so that a call that crashes is counted too.
    CALL_FILL,
    CALL_COPY,
    CALL_MOVE,
    CALL_COMPARE,
    CALL_FIND,
    CALL_RELEASE,
    // The address is known only afterwards.
    CALL_ALLOCATE,
    // The size is known only afterwards.
    CALL_STRING_LENGTH,
    CALL_STRING_COMPARE,
    CALL_STRING_FIND,
};

// The symbol, the function that it is reported under, its kind, and then expressions in the word-sized
// arguments a, b, c, d and the result r: the size, the two addresses whose alignment counts, and what to do
// while the real function is out of reach (preload/calls/stand_ins.c).
// clang-format off
#define CALL_FUNCTIONS(ROW) \
    ROW(memset,        memset,  FILL,           c,                   a, 0, fill(a, b, c, c))  \
    ROW(__memset_chk,  memset,  FILL,           c,                   a, 0, fill(a, b, c, d))  \
    ROW(memcpy,        memcpy,  COPY,           c,                   a, b, move(a, b, c, c))  \
    ROW(__memcpy_chk,  memcpy,  COPY,           c,                   a, b, move(a, b, c, d))  \
    ROW(memmove,       memmove, MOVE,           c,                   a, b, move(a, b, c, c))  \
    ROW(__memmove_chk, memmove, MOVE,           c,                   a, b, move(a, b, c, d))  \
    ROW(memcmp,        memcmp,  COMPARE,        c,                   a, b, compare(a, b, c))  \
    ROW(bcmp,          memcmp,  COMPARE,        c,                   a, b, compare(a, b, c))  \
    ROW(memchr,        memchr,  FIND,           c,                   a, 0, find(a, b, c))     \
    ROW(strlen,        strlen,  STRING_LENGTH,  r,                   a, 0, length(a))         \
    ROW(strcmp,        strcmp,  STRING_COMPARE, common_prefix(a, b), a, b, compare(a, b, length(a) + 1)) \
    ROW(strchr,        strchr,  STRING_FIND,    searched(a, r),      a, 0, find(a, b, length(a) + 1))    \
    ROW(malloc,        malloc,  ALLOCATE,       a,                   r, 0, allocate(a))       \
    ROW(calloc,        calloc,  ALLOCATE,       product(a, b),       r, 0, allocate(product(a, b))) \
    ROW(realloc,       realloc, ALLOCATE,       b,                   r, 0, reallocate(a, b))  \
    ROW(free,          free,    RELEASE,        0,                   a, 0, 0)
// clang-format on

#define CALL_ENUMERATOR(symbol, ...) ROW_##symbol,
enum CallRow { CALL_FUNCTIONS(CALL_ENUMERATOR) CALL_ROWS };
#undef CALL_ENUMERATOR
