#ifndef PROF_SELF_PROFILE_H
#define PROF_SELF_PROFILE_H

/* Counts a stretch of the calling thread, with the events chosen in the environment:
 *
 *     PROF_EVENTS='page-faults,{cycles,instructions}' ./program
 *     PERF_COUNT_HW_CPU_CYCLES=1 PERF_COUNT_L1D_READ_MISS=1 ./program
 *
 * With none chosen, the macros do nothing. An event that cannot be opened is explained on stderr, and the
 * program goes on. Each thread has its own counts. */

#include <prof/export.h>

#ifdef __cplusplus
extern "C" {
#endif

PROF_API void prof_self_begin(void);
PROF_API void prof_self_start(void);
PROF_API void prof_self_snap(void);
PROF_API void prof_self_stop(void);
PROF_API void prof_self_report(void);
PROF_API void prof_self_end(void);

#ifdef __cplusplus
}
#endif

/* Opens the events. */
#define PROFILE_BEGIN() prof_self_begin()
/* Starts counting from 0. */
#define PROFILE_START() prof_self_start()
/* Takes the counts so far, and goes on counting. */
#define PROFILE_SNAP() prof_self_snap()
/* Takes the counts, and stops. */
#define PROFILE_STOP() prof_self_stop()
/* Prints the counts last taken on stdout, a line for each event: NAME(config): count */
#define PROFILE_REPORT() prof_self_report()
/* Closes the events. */
#define PROFILE_END() prof_self_end()

#endif
