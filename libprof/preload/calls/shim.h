// The calls shim runs inside other programs: in signal handlers, between vfork and exec, and before any
// constructor. So it never allocates, never waits, and calls none of the functions that it wraps.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "calls/layout.h"

#pragma GCC visibility push(hidden)

#define EXPORTED __attribute__((visibility("default")))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define ATOMIC_ADD(place, amount) __atomic_fetch_add(&(place), amount, __ATOMIC_RELAXED)

enum { SMALLEST_PAGE = 4096 };

/// Both ABIs pass integers and pointers in the same registers, so one signature fits every wrapped function.
typedef uintptr_t Word;
typedef Word (*Function)(Word, Word, Word, Word);

// attach.c

enum Mode { MODE_UNSET, MODE_PASS, MODE_COUNT };
struct Hook {
    Function real;
    enum Mode mode;
};
extern struct Hook hooks[CALL_ROWS];
/// Null in a process that could not attach.
extern struct CallsHeader* shared;

/// Finds the real functions and attaches, if that is possible yet.
void initialise(void);
/// For a call made while its hook is unset.
void note_uncounted(enum CallRow row);

// blocks.c

struct ThreadState {
    /// The block is this thread's own only while this equals *process_epoch.
    uint64_t epoch;
    struct CallBlock* block;
    /// When a timed call ended, until the next call of that row.
    uint64_t gap_start[CALL_ROWS];
    uint32_t gap_weight[CALL_ROWS];
    uint32_t calls_until_retry;
    bool claiming;
};
extern THREAD_LOCAL struct ThreadState thread;
/// Reads 0 after any kind of fork.
extern uint64_t* process_epoch;

/// False if the process has no memory left for it.
bool prepare_blocks(void);
/// The thread's own block if it has or can get one, else the common one.
struct CallBlock* current_block(void);

// sites.c

enum { SITE_CACHE_BITS = 15, SITE_NUMBER_BITS = 16 };
/// A return address above a site number, in one word so that it changes atomically.
extern uint64_t site_cache[1 << SITE_CACHE_BITS];

/// A row's entries for one address lie in slots that no other row's can, so an entry need not name its row.
ALWAYS_INLINE uint64_t* site_slot(enum CallRow row, Word caller, unsigned probe) {
    const uint64_t hash = caller * 0x9e3779b97f4a7c15 >> (64 - SITE_CACHE_BITS);
    return &site_cache[(hash + row + (probe << CALLS_ROW_BITS)) % (1 << SITE_CACHE_BITS)];
}

/// CALLS_SITES or more if the entry is for another address.
ALWAYS_INLINE uint64_t cached_site(uint64_t entry, Word caller) {
    return entry ^ caller << SITE_NUMBER_BITS;
}

void find_real_dlclose(void);
void identify_program(void);
unsigned find_site(enum CallRow row, Word caller);
/// Null if the table is full.
struct CallLaunch* find_launch(const char* path);
void name_launch(struct CallLaunch* launch, const char* path);

// launches.c

void find_real_launchers(void);

// timing.c

/// Starts the range's next countdown, and returns how many calls the one now to be timed stands for.
uint64_t restart_countdown(struct CallRange* range, unsigned range_number);
/// False if the timing was left out. `bytes` is how many the call may have touched.
bool record_time(struct CallTimings* timings, uint64_t bytes, uint64_t weight, uint64_t ticks,
                 uint64_t timer_cost);
void record_gap(struct CallCounts* counts, uint64_t weight, int64_t ticks);

// stand_ins.c

enum { EARLY_HEAP_BYTES = 1 << 16 };
extern unsigned char early_heap[EARLY_HEAP_BYTES];

ALWAYS_INLINE bool is_early_allocation(Word address) {
    return address - (Word)early_heap < EARLY_HEAP_BYTES;
}

/// SIZE_MAX on overflow.
ALWAYS_INLINE Word product(Word count, Word size) {
    Word bytes = 0;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

Word stand_in(enum CallRow row, Word a, Word b, Word c, Word d);
Word length(Word text);
Word move(Word to, Word from, Word size, Word room);
Word reallocate(Word old, Word size);

#pragma GCC visibility pop
