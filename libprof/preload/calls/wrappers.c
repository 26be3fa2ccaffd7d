// The wrapped functions: a fast path that only adds to the thread's own block, and a slow one for the rest.
#include "measure.h"
#include "shim.h"

ALWAYS_INLINE void add(uint64_t* counter, uint64_t amount, bool owned) {
#if defined(__x86_64__)
    // One instruction, so a signal handler cannot come between the load and the store.
    if (owned) {
        __asm__("addq %1, %0" : "+m"(*counter) : "er"(amount));
        return;
    }
#endif
    (void)owned;
    ATOMIC_ADD(*counter, amount);
}

ALWAYS_INLINE void count(struct CallBlock* block, enum CallRow row, uint64_t site, struct Measure call,
                         bool owned) {
    struct CallCounts* counts = &block->rows[row];
    struct CallRange* range = &counts->ranges[calls_range_of(call.size)];
    uint64_t bytes = call.size;
    if (LIKELY(call.size <= CALLS_EXACT_SIZE)) {
        add(&counts->sizes[call.size], 1, owned);
    } else {
        if (call.size > (uint64_t)1 << CALLS_REAL_SIZE_BITS) bytes = 0;
        add(&range->large_calls, 1, owned);
        add(&range->large_bytes, bytes, owned);
    }
    add(&range->alignments[alignment_of(row, call.first)][alignment_of(row, call.second)], 1, owned);
    add(&block->sites[site].calls, 1, owned);
    add(&block->sites[site].bytes, bytes, owned);
}

/// Need not be atomic: a lost step only moves the next timing by one call.
ALWAYS_INLINE bool count_down(struct CallRange* range) {
    const int64_t left = LOAD(range->until_timed);
    if (UNLIKELY(left <= 1)) return false;
    STORE(range->until_timed, left - 1);
    return true;
}

ALWAYS_INLINE Word call_real(enum CallRow row, struct Call call) {
    return hooks[row].real(call.a, call.b, call.c, call.d);
}

/// How far a search or comparison got; its size if it went all the way.
static Word reach(enum CallRow row, struct Call call, Word size) {
    if (kinds[row] == CALL_FIND && call.r != 0) return call.r - call.a;
    return kinds[row] == CALL_COMPARE && (int)call.r != 0 ? first_difference(call.a, call.b, size) : size;
}

ALWAYS_INLINE Word timed_call(struct CallCounts* counts, enum CallRow row, struct Call call,
                              uint64_t weight) {
    // The timer's cost is measured on the spot, as it varies with the clock speed.
    calls_ticks();
    const uint64_t before = calls_ticks();
    const uint64_t start = calls_ticks();
    call.r = call_real(row, call);
    const uint64_t end = calls_ticks();

    const Word size = measure(row, call).size;
    struct CallTimings* timings = &counts->ranges[calls_range_of(size)].timings;
    const Word reached = reach(row, call, size);
    if (record_time(timings, reached, weight, end - start, start - before) && reached < size) {
        ATOMIC_ADD(timings->early_weight, weight);
        ATOMIC_ADD(timings->early_bytes, weight * reached);
    }
    return call.r;
}

ALWAYS_INLINE Word slow_path(enum CallRow row, struct Call call, Word caller) {
    if (UNLIKELY(hooks[row].mode == MODE_UNSET)) initialise();
    const enum Mode mode = __atomic_load_n(&hooks[row].mode, __ATOMIC_ACQUIRE);
    if (UNLIKELY(mode != MODE_COUNT)) {
        if (mode == MODE_UNSET) note_uncounted(row);
        return hooks[row].real != NULL ? call_real(row, call) : stand_in(row, call.a, call.b, call.c, call.d);
    }
    const uint64_t gap_start = thread.gap_start[row];
    const uint64_t gap_end = gap_start != 0 ? calls_ticks() : 0;
    const uint64_t timer_cost = gap_start != 0 ? calls_ticks() - gap_end : 0;
    struct CallBlock* block = current_block();
    struct CallCounts* counts = &block->rows[row];
    if (gap_start != 0)
        record_gap(counts, thread.gap_weight[row], (int64_t)(gap_end - gap_start - timer_cost));
    thread.gap_start[row] = 0;

    const unsigned site = find_site(row, caller);
    if (counted_before_call(row)) count(block, row, site, measure(row, call), false);
    const unsigned range = countdown_range(row, call);
    const uint64_t weight =
        count_down(&counts->ranges[range]) ? 0 : restart_countdown(&counts->ranges[range], range);
    call.r = weight != 0 ? timed_call(counts, row, call, weight) : call_real(row, call);
    if (!counted_before_call(row)) count(block, row, site, measure(row, call), false);
    if (weight != 0) {
        thread.gap_weight[row] = weight;
        thread.gap_start[row] = calls_ticks();
    }
    return call.r;
}

ALWAYS_INLINE Word wrap(enum CallRow row, struct Call call, Word caller,
                        Word (*slow)(Word, Word, Word, Word, Word)) {
    if (row == ROW_free && UNLIKELY(is_early_allocation(call.a))) return 0;
    if (row == ROW_realloc && UNLIKELY(is_early_allocation(call.a))) return reallocate(call.a, call.b);
    // The mode comes first: before the shim is relocated, not even its thread-local data can be read.
    const enum Mode mode = __atomic_load_n(&hooks[row].mode, __ATOMIC_ACQUIRE);
    if (mode == MODE_PASS) return call_real(row, call);
    if (LIKELY(mode == MODE_COUNT && thread.epoch == LOAD(*process_epoch) && thread.gap_start[row] == 0)) {
        struct CallBlock* block = thread.block;
        uint64_t site = cached_site(LOAD(*site_slot(row, caller, 0)), caller);
        if (UNLIKELY(site >= CALLS_SITES)) site = cached_site(LOAD(*site_slot(row, caller, 1)), caller);
        if (LIKELY(site < CALLS_SITES && count_down(&block->rows[row].ranges[countdown_range(row, call)]))) {
            if (counted_before_call(row)) {
                count(block, row, site, measure(row, call), true);
                return call_real(row, call);
            }
            call.r = call_real(row, call);
            count(block, row, site, measure(row, call), true);
            return call.r;
        }
    }
    return slow(call.a, call.b, call.c, call.d, caller);
}

#define WRAPPER(symbol, ...)                                                                           \
    __attribute__((noinline)) static Word slow_##symbol(Word a, Word b, Word c, Word d, Word caller) { \
        return slow_path(ROW_##symbol, (struct Call){a, b, c, d}, caller);                             \
    }                                                                                                  \
    EXPORTED Word wrap_##symbol(Word a, Word b, Word c, Word d) __asm__(#symbol);                      \
    Word wrap_##symbol(Word a, Word b, Word c, Word d) {                                               \
        return wrap(ROW_##symbol, (struct Call){a, b, c, d}, (Word)__builtin_return_address(0),        \
                    slow_##symbol);                                                                    \
    }
CALL_FUNCTIONS(WRAPPER)
