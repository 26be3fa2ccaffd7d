// Prints each counted function's CPU time per call in ns, the best of several rounds, on a mix of small sizes
// like a compiler's. Build with -fno-builtin.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CALLS = 1 << 20, ROUNDS = 9, SIZES = 256, LONGEST = 256 };

static char first[2 * LONGEST], second[2 * LONGEST];
static size_t sizes[SIZES];
static volatile uintptr_t sink;

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

#define MEASURE(name, calls_per_turn, statement)                    \
    do {                                                            \
        double best = 1e18;                                         \
        for (int round = 0; round < ROUNDS; ++round) {              \
            const double start = cpu_ns();                          \
            for (int turn = 0; turn < CALLS; ++turn) {              \
                const size_t size = sizes[turn % SIZES];            \
                statement;                                          \
            }                                                       \
            const double taken = cpu_ns() - start;                  \
            if (taken < best) best = taken;                         \
        }                                                           \
        printf("%s %.3f\n", name, best / CALLS / (calls_per_turn)); \
    } while (0)

int main(void) {
    unsigned seed = 1;
    for (int at = 0; at < SIZES; ++at) sizes[at] = rand_r(&seed) % (at % 8 == 0 ? LONGEST : 40);
    MEASURE("memset", 1, memset(first, 'a', size));
    MEASURE("memcpy", 1, memcpy(second, first, size));
    MEASURE("memmove", 1, memmove(first, first + 8, size));
    memset(first, 'a', LONGEST);
    memset(second, 'a', LONGEST);
    MEASURE("memcmp", 1, sink = memcmp(first, second, size));
    MEASURE("memchr", 1, sink = (uintptr_t)memchr(first, 'b', size));
    MEASURE("strlen", 1, sink = strlen(first + LONGEST - size));
    MEASURE("strcmp", 1, sink = strcmp(first + LONGEST - size, second));
    MEASURE("strchr", 1, sink = (uintptr_t)strchr(first + LONGEST - size, 'b'));
    MEASURE("malloc,free", 2, free(malloc(size)));
    MEASURE("calloc,free", 2, free(calloc(1, size)));
    void* block = NULL;
    MEASURE("realloc", 1, block = realloc(block, size + 1));
    free(block);
    return 0;
}
