// Gives each thread a block of its own, for as long as it lives.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include "shim.h"

enum { RETRY_CALLS = 1 << 14 };

THREAD_LOCAL struct ThreadState thread = {.epoch = UINT64_MAX};
uint64_t* process_epoch;

static uint64_t last_epoch;
/// Copied, as the program can overwrite shared memory.
static uint64_t block_count;

bool prepare_blocks(void) {
    const long page = syscall(SYS_mmap, NULL, sizeof *process_epoch, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
    if (page == -1) return false;
    process_epoch = (uint64_t*)page;
    // Unlike pthread_atfork, this also catches _Fork and a raw clone. Without it no block is safe to own.
    const bool sees_forks = syscall(SYS_madvise, page, sizeof *process_epoch, MADV_WIPEONFORK) == 0;
    block_count = sees_forks ? shared->block_count : 1;
    return true;
}

static uint64_t current_epoch(void) {
    uint64_t epoch = LOAD(*process_epoch);
    if (epoch != 0) return epoch;
    const uint64_t fresh = ATOMIC_ADD(last_epoch, 1) + 1;
    return __atomic_compare_exchange_n(process_epoch, &epoch, fresh, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED)
               ? fresh
               : epoch;
}

/// A vfork child acts here as its suspended parent, whose thread id and list of robust locks it has.
static struct CallBlock* claim_block(void) {
    for (uint64_t number = 1; number < block_count; ++number) {
        struct CallBlock* block = &calls_blocks(shared)[number];
        // In glibc this is pthread_mutex_trylock by a name that ThreadSanitizer and lock profilers do not
        // wrap. It reports a dead owner as an error, and has then taken the lock.
        if (mtx_trylock((mtx_t*)&block->owner) != thrd_busy) {
            STORE(block->used, 1);
            return block;
        }
    }
    return NULL;
}

struct CallBlock* current_block(void) {
    struct CallBlock* common = calls_blocks(shared);
    const uint64_t epoch = current_epoch();
    if (thread.epoch == epoch) return thread.block;
    if (thread.claiming) return common;  // In a signal handler.
    if (thread.calls_until_retry > 0) {
        --thread.calls_until_retry;
        return common;
    }
    thread.claiming = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    struct CallBlock* block = claim_block();
    if (block != NULL) {
        thread.block = block;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        thread.epoch = epoch;
    } else {
        thread.calls_until_retry = RETRY_CALLS;
    }
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread.claiming = false;
    return block != NULL ? block : common;
}
