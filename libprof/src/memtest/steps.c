// In C, so that profiles show these names as they are, and static, so that they clash with no one's.
#include "memtest/steps.h"

// GCC would otherwise clone them under other names, or fold two into one.
#if defined(__clang__)
#define KEPT_AS_IS __attribute__((noinline, used, aligned(64)))
#else
#define KEPT_AS_IS __attribute__((noipa, used, aligned(64)))
#endif

// A counter's interrupt comes some instructions after the miss. The fences hold the function until it has.
// Without the no-ops, the return would retire along with the last fence, and the caller get its samples.
#if defined(__x86_64__)
#define LOAD_BYTE(address) __asm__ volatile("movzbl (%0), %%eax" : : "r"(address) : "eax", "memory")
#define SPIN() __asm__ volatile("mov $100, %%eax; 1: dec %%eax; jnz 1b" : : : "eax", "cc")
#define THREE_FENCES() __asm__ volatile("mfence; mfence; mfence; .rept 16; nop; .endr" : : : "memory")
#else
#define LOAD_BYTE(address) __asm__ volatile("ldrb w9, [%0]" : : "r"(address) : "x9", "memory")
#define SPIN() __asm__ volatile("mov w9, #100; 1: subs w9, w9, #1; b.ne 1b" : : : "x9", "cc")
#define THREE_FENCES() __asm__ volatile("dsb ish; dsb ish; dsb ish; .rept 16; nop; .endr" : : : "memory")
#endif

KEPT_AS_IS static void memreader(const char* buffer, size_t offset, bool fenced) {
    LOAD_BYTE(buffer + offset);
    if (fenced) THREE_FENCES();
}

KEPT_AS_IS static void cachedreader(const char* buffer, bool fenced) {
    LOAD_BYTE(buffer);
    if (fenced) THREE_FENCES();
}

KEPT_AS_IS static void spinner(bool fenced) {
    SPIN();
    if (fenced) THREE_FENCES();
}

uintptr_t prof_step_function(unsigned number) {
    return number == 0 ? (uintptr_t)memreader : number == 1 ? (uintptr_t)cachedreader : (uintptr_t)spinner;
}

size_t prof_take_steps(const char* buffer, size_t size, size_t stride, size_t offset, uint64_t steps,
                       bool fenced) {
    for (; steps > 0; --steps) {
        memreader(buffer, offset, fenced);
        cachedreader(buffer, fenced);
        spinner(fenced);
        offset = size - offset > stride ? offset + stride : 0;
    }
    return offset;
}
