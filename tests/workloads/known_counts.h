/* Work whose counts are known. */
#pragma once

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* One page fault for each. */
static inline void touch_pages(long pages) {
    if (pages == 0) return;
    const long page_size = sysconf(_SC_PAGESIZE);
    char* memory =
        (char*)mmap(NULL, pages * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) abort();
    madvise(memory, pages * page_size, MADV_NOHUGEPAGE);
    for (long page = 0; page < pages; ++page) ((volatile char*)memory)[page * page_size] = 1;
    munmap(memory, pages * page_size);
}

/* Exactly this many instructions, an even number above 0. */
static inline void run_instructions(unsigned long count) {
    count /= 2;
#ifdef __aarch64__
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(count) : : "cc");
#else
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(count) : : "cc");
#endif
}
