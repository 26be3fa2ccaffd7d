#ifndef PROF_PROF_H
#define PROF_PROF_H

/* Counting from C. <prof/counters.hpp> and <prof/regions.hpp> give the details.
 *
 * Set `size` in each struct to its sizeof before passing it: later releases may add members at the end. */

#include <prof/export.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases may add codes. */
typedef enum prof_status {
    PROF_OK = 0,
    PROF_INVALID_ARGUMENT = 1,
    PROF_UNKNOWN_EVENT = 2,
    PROF_NOT_SUPPORTED = 3,
    PROF_PERMISSION_DENIED = 4,
    PROF_LIMIT_EXCEEDED = 5,
    PROF_NOT_FOUND = 6,
    PROF_OUT_OF_MEMORY = 7,
    PROF_FAILED = 8
} prof_status;

/* The cause of this thread's latest failure, with the remedy on a second line. Valid until its next one. */
PROF_API const char* prof_last_error(void);

typedef enum prof_count_status {
    PROF_COUNTED = 0,
    PROF_COUNT_UNKNOWN = 1,
    PROF_COUNT_NOT_SUPPORTED = 2
} prof_count_status;

typedef struct prof_count {
    uint32_t size;
    prof_count_status status;
    uint64_t value; /* `raw`, scaled up if running_ns is less than enabled_ns. */
    uint64_t raw;
    uint64_t enabled_ns;
    uint64_t running_ns;
} prof_count;

typedef enum prof_target_kind {
    PROF_THIS_THREAD = 0,
    PROF_THREAD = 1,
    PROF_PROCESS = 2,
    PROF_CPU = 3,
    PROF_ALL_CPUS = 4
} prof_target_kind;

typedef struct prof_target {
    uint32_t size;
    prof_target_kind kind;
    int32_t id; /* The tid, pid or CPU. */
} prof_target;

typedef struct prof_counters prof_counters;

/* Opens the events, stopped. A null target is this thread. An event that cannot be opened is no failure here:
 * see prof_counters_check(). */
PROF_API prof_status prof_counters_open(const char* events, const prof_target* target,
                                        prof_counters** counters);
/* Takes null too, as do start, stop, reset, read and size. */
PROF_API void prof_counters_close(prof_counters* counters);
PROF_API void prof_counters_start(prof_counters* counters);
PROF_API void prof_counters_stop(prof_counters* counters);
PROF_API void prof_counters_reset(prof_counters* counters);
/* Reads every event, for prof_counters_get(). Allocates nothing. */
PROF_API void prof_counters_read(prof_counters* counters);
PROF_API size_t prof_counters_size(const prof_counters* counters);
/* Valid while the counters are open; null if there is no such event. */
PROF_API const char* prof_counters_name(const prof_counters* counters, size_t event);
/* PROF_OK if the event is open; otherwise why it is not. */
PROF_API prof_status prof_counters_check(const prof_counters* counters, size_t event);
/* An event's count as of the latest read. */
PROF_API prof_status prof_counters_get(const prof_counters* counters, size_t event, prof_count* count);
/* What a reader of those counts must be told, a line each. Pass `*text` to free(). */
PROF_API prof_status prof_counters_notes(const prof_counters* counters, char** text);

typedef struct prof_regions prof_regions;
typedef enum prof_report_format { PROF_TABLE = 0, PROF_JSON = 1 } prof_report_format;

PROF_API prof_status prof_regions_open(const char* events, prof_regions** regions);
/* Takes null too. */
PROF_API void prof_regions_close(prof_regions* regions);
/* Regions nest, on any number of threads. */
PROF_API prof_status prof_region_begin(prof_regions* regions, const char* name);
/* Ends this thread's innermost region. */
PROF_API prof_status prof_region_end(prof_regions* regions);
/* Every region's totals, and the events that could not be opened. Pass `*text` to free(). */
PROF_API prof_status prof_regions_report(const prof_regions* regions, prof_report_format format, char** text);

#ifdef __cplusplus
}
#endif

#endif
