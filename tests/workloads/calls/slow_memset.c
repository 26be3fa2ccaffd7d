// A memset to preload, which takes 100 us over 16 bytes.
#include <stddef.h>
#include <time.h>

static long long nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

void* memset(void* to, int value, size_t size) {
    for (size_t at = 0; at < size; ++at) ((volatile char*)to)[at] = value;
    for (const long long start = nanoseconds(); size == 16 && nanoseconds() - start < 100000;) continue;
    return to;
}
