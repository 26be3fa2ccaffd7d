/* Spends CPU time in first() on the main thread, then in second() on a thread named "worker".
   Usage: phases FIRST_MILLISECONDS SECOND_MILLISECONDS */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static volatile unsigned long sink;

static long thread_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline __attribute__((always_inline)) void spin(long milliseconds) {
    for (const long end = thread_milliseconds() + milliseconds; thread_milliseconds() < end;) {
        for (int step = 0; step < 200000; ++step) sink += step; /* hot line */
    }
}

__attribute__((noinline)) void first(long milliseconds) {
    spin(milliseconds);
}

__attribute__((noinline)) void* second(void* milliseconds) {
    pthread_setname_np(pthread_self(), "worker");
    spin(atol(milliseconds));
    return NULL;
}

int main(int argc, char** argv) {
    pthread_t worker;
    if (argc < 3) return 2;
    first(atol(argv[1]));
    if (pthread_create(&worker, NULL, second, argv[2]) != 0) return 1;
    return pthread_join(worker, NULL);
}
