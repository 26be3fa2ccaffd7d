// The memory that a run's processes share with the profiler. It is private to one version of prof. Nothing in
// it is ever waited for or flushed, so it is whole whenever and however a process dies.
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "calls/functions.h"

/// "SEGMENT:TOKEN", in decimal.
#define CALLS_VARIABLE "PROF_CALLS"

enum {
    CALLS_EXACT_SIZE = 4096,
    CALLS_RANGES = 64,
    /// Alignments of 1, 2, 4 ... 64 or more, then the null pointer.
    CALLS_ALIGNMENTS = 8,
    CALLS_NULL = 7,
    CALLS_GAPS = 40,
    /// A size of more bits is no real memory, and would overflow the sums of bytes.
    CALLS_REAL_SIZE_BITS = 48,
    CALLS_SITES = 1 << 15,
    CALLS_FILES = 1 << 12,
    CALLS_PATH_BYTES = 1024,
    CALLS_BUILD_ID_BYTES = 32,
};

/// Sizes 0-2, 3-4, 5-8, 9-16 and so on.
static inline unsigned calls_range_of(uint64_t size) {
    return 63 ^ __builtin_clzll((size - (size != 0)) | 1);
}

/// Sums over the timed calls, each weighted by the number of calls that it stands for.
struct CallTimings {
    uint64_t samples;
    uint64_t weight;
    uint64_t ticks;  ///< Less the timer's cost, so two's complement.
    /// Of searches and comparisons that ended before their size, and how far they got.
    uint64_t early_weight;
    uint64_t early_bytes;
    uint64_t interrupted;  ///< Timings left out as too long to be the call's own.
};

struct CallRange {
    int64_t until_timed;
    uint64_t interval;  ///< What until_timed counts down from.
    uint64_t intervals;
    uint64_t large_calls;  ///< Above CALLS_EXACT_SIZE only.
    uint64_t large_bytes;
    struct CallTimings timings;
    uint64_t alignments[CALLS_ALIGNMENTS][CALLS_ALIGNMENTS];  ///< By first and second address.
};

struct CallCounts {
    uint64_t sizes[CALLS_EXACT_SIZE + 1];
    struct CallRange ranges[CALLS_RANGES];
    uint64_t gaps[CALLS_GAPS];  ///< Weights; the ranges are those of sizes, in ns.
};

struct CallSiteCounts {
    uint64_t calls;
    uint64_t bytes;
};

/// One thread at a time owns a block and adds to it without locking the bus; the next owner adds on.
struct __attribute__((aligned(128))) CallBlock {
    /// Robust: the kernel frees it when the thread exits, execs or is killed.
    pthread_mutex_t owner;
    uint64_t used;
    struct CallCounts rows[CALL_ROWS];
    struct CallSiteCounts sites[CALLS_SITES];
};

/// A site's key. Site numbers below CALLS_FIRST_SITE stand for a row's sites that did not fit.
enum {
    CALLS_ROW_BITS = 6,
    CALLS_FILE_BITS = 12,
    CALLS_PROGRAM_SHIFT = CALLS_ROW_BITS,
    CALLS_MODULE_SHIFT = CALLS_PROGRAM_SHIFT + CALLS_FILE_BITS,
    CALLS_ADDRESS_SHIFT = CALLS_MODULE_SHIFT + CALLS_FILE_BITS,
    CALLS_FIRST_SITE = 1 << CALLS_ROW_BITS,
};

/// File numbers below CALLS_FIRST_FILE have no entry.
enum { CALLS_FILE_OVERFLOW, CALLS_NO_FILE, CALLS_FIRST_FILE };

struct CallFile {
    char path[CALLS_PATH_BYTES];
    uint8_t build_id[CALLS_BUILD_ID_BYTES];
    uint64_t build_id_size;
};

/// By base name. A program that was started more often than the shim woke up in it went unseen.
struct CallLaunch {
    char path[CALLS_PATH_BYTES];
    int64_t started;
    int64_t attached;
};

/// Numbers keys densely. `slots` is a hash table of the numbers.
#define CALLS_NUMBERING(capacity)       \
    struct {                            \
        uint32_t next;                  \
        uint32_t slots[2 * (capacity)]; \
        uint64_t keys[capacity];        \
    }

/// Followed by block_count blocks. Block 0 has no owner: threads that find no other share it, atomically.
struct __attribute__((aligned(128))) CallsHeader {
    uint64_t token;  ///< Random, as a later run may get the same segment id.
    uint64_t header_bytes;
    uint64_t block_bytes;
    uint64_t block_count;
    uint64_t wanted_rows;   ///< A bit each.
    uint64_t ticks_per_ms;  ///< Of calls_ticks().
    uint64_t attached;
    uint64_t uncounted[CALL_ROWS];  ///< Calls made before the shim could count.
    CALLS_NUMBERING(CALLS_SITES) site_numbers;
    CALLS_NUMBERING(CALLS_FILES) file_numbers;
    CALLS_NUMBERING(CALLS_FILES) launch_numbers;
    struct CallFile files[CALLS_FILES];
    struct CallLaunch launches[CALLS_FILES];
};

static inline struct CallBlock* calls_blocks(struct CallsHeader* header) {
    return (struct CallBlock*)(header + 1);
}

/// The CPU's constant-rate counter, read after all earlier instructions and before all later ones.
static inline uint64_t calls_ticks(void) {
#if defined(__x86_64__)
    uint32_t low, high;
    __asm__ volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
    return (uint64_t)high << 32 | low;
#else
    uint64_t ticks;
    __asm__ volatile("isb; mrs %0, cntvct_el0; isb" : "=r"(ticks) : : "memory");
    return ticks;
#endif
}
