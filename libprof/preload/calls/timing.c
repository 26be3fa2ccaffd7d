// Which calls are timed, and what is kept of a timing. No floating point, whose flags are the program's.
#include "shim.h"

enum {
    /// Timed calls at each interval before it grows by one, so that a short run has every call timed.
    RAMP = 16,
    SMALL_INTERVAL = 256,
    LARGE_INTERVAL = 32,
    ALWAYS_TIMED_SIZE = 1 << 20,
    /// Longer than this, the thread was most likely not running. One such timing would swamp the mean.
    LONGEST_NS = 250000,
    LONGEST_NS_PER_BYTE = 8,
    LONGEST_TIMER_NS = 2000,
};

static uint64_t nanoseconds(uint64_t ticks) {
    const uint64_t rate = LOAD(shared->ticks_per_ms) | 1;
    return ticks >> 40 != 0 ? ticks / rate * 1000000 : ticks * 1000000 / rate;
}

uint64_t restart_countdown(struct CallRange* range, unsigned range_number) {
    uint64_t longest = SMALL_INTERVAL;
    if (range_number > calls_range_of(CALLS_EXACT_SIZE)) longest = LARGE_INTERVAL;
    if (range_number > calls_range_of(ALWAYS_TIMED_SIZE)) longest = 1;
    const uint64_t number = ATOMIC_ADD(range->intervals, 1);
    const uint64_t mean = number / RAMP < longest ? number / RAMP + 1 : longest;
    // Irregular, or a loop's period could hide some of its calls for good.
    uint64_t noise = (number + 1) * 0x9e3779b97f4a7c15;
    noise = (noise ^ noise >> 31) * 0xbf58476d1ce4e5b9 >> 32;
    const uint64_t interval = 1 + noise % (2 * mean - 1);

    const uint64_t weight = LOAD(range->interval);
    STORE(range->interval, interval);
    STORE(range->until_timed, (int64_t)interval);
    return weight != 0 ? weight : 1;
}

bool record_time(struct CallTimings* timings, uint64_t bytes, uint64_t weight, uint64_t ticks,
                 uint64_t timer_cost) {
    if (nanoseconds(timer_cost) > LONGEST_TIMER_NS) timer_cost = 0;
    const uint64_t taken = nanoseconds(ticks);
    if (taken > LONGEST_NS && (taken - LONGEST_NS) / LONGEST_NS_PER_BYTE > bytes) {
        ATOMIC_ADD(timings->interrupted, 1);
        return false;
    }
    ATOMIC_ADD(timings->ticks, weight * (ticks - timer_cost));
    ATOMIC_ADD(timings->weight, weight);
    ATOMIC_ADD(timings->samples, 1);
    return true;
}

void record_gap(struct CallCounts* counts, uint64_t weight, int64_t ticks) {
    const unsigned range = calls_range_of(ticks > 0 ? nanoseconds((uint64_t)ticks) : 0);
    ATOMIC_ADD(counts->gaps[range < CALLS_GAPS ? range : CALLS_GAPS - 1], weight);
}
