/* Busy work of a known length, for the workloads whose stacks are known. */
#ifndef SPIN_H
#define SPIN_H

#include <time.h>

#ifdef __clang__
#define KEPT __attribute__((noinline, used))
#else
#define KEPT __attribute__((noipa, used))
#endif
#define INLINED static inline __attribute__((always_inline))
/* After a call, keeps it from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

static inline long cpu_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Repeats the statement for that much of the thread's CPU time. A macro adds no frame. */
#define REPEAT_FOR(milliseconds, statement)                                                         \
    for (const long until = cpu_microseconds() + (milliseconds)*1000L; cpu_microseconds() < until;) \
        for (int turn = 0; turn < 100000; ++turn) statement
#define SPIN(milliseconds) REPEAT_FOR(milliseconds, STAY())

#endif
