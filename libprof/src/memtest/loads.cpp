// The measured loops are in assembly, so that no compiler or build option changes what is measured.
#include "memtest/loads.hpp"

#include <utility>

namespace prof::memtest {

PointerChain::PointerChain(char* buffer, std::uint64_t line_bytes)
    : buffer_(buffer), line_bytes_(line_bytes), position_(buffer) {
    link(0) = buffer;
}

void*& PointerChain::link(std::uint64_t line) const noexcept {
    return *reinterpret_cast<void**>(buffer_ + line * line_bytes_);
}

// Putting each line after a random earlier one makes every cycle equally likely, and a sweep builds just one.
void PointerChain::extend(std::uint64_t bytes) {
    for (; lines_ < bytes / line_bytes_; ++lines_) {
        link(lines_) = std::exchange(link(random_() % lines_), &link(lines_));
    }
}

#if defined(__x86_64__)

void PointerChain::chase(std::uint64_t loads) noexcept {
    asm volatile(".p2align 4; 1: mov (%0), %0; dec %1; jnz 1b"
                 : "+r"(position_), "+r"(loads)
                 :
                 : "cc", "memory");
}

unsigned vector_bytes() {
    if (__builtin_cpu_supports("avx512f")) return 64;
    return __builtin_cpu_supports("avx") ? 32 : 16;
}

#define READ_LOOP(move, bank, width, ending)                                      \
    asm volatile(                                                                 \
        "2: mov %[start], %%rax\n"                                                \
        ".p2align 5\n"                                                            \
        "1:\n"                                                                    \
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n" move " \\n*" #width "(%%rax), %%" bank \
        "\\n\n"                                                                   \
        ".endr\n"                                                                 \
        "add $8*" #width                                                          \
        ", %%rax; cmp %[end], %%rax; jb 1b\n"                                     \
        "dec %[passes]; jnz 2b\n" ending                                          \
        : [passes] "+&r"(passes)                                                  \
        : [start] "r"(buffer), [end] "r"(buffer + bytes)                          \
        : "rax", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "cc", "memory")

void read_passes(const char* buffer, std::uint64_t bytes, std::uint64_t passes) {
    const unsigned width = vector_bytes();
    if (width == 64) READ_LOOP("vmovaps", "zmm", 64, "vzeroupper");
    if (width == 32) READ_LOOP("vmovaps", "ymm", 32, "vzeroupper");
    if (width == 16) READ_LOOP("movaps", "xmm", 16, "");
}

#else

void PointerChain::chase(std::uint64_t loads) noexcept {
    asm volatile("1: ldr %0, [%0]; subs %1, %1, #1; b.ne 1b"
                 : "+r"(position_), "+r"(loads)
                 :
                 : "cc", "memory");
}

unsigned vector_bytes() {
    return 16;
}

void read_passes(const char* buffer, std::uint64_t bytes, std::uint64_t passes) {
    asm volatile(
        "2: mov x9, %[start]\n"
        "1: ldp q0, q1, [x9]; ldp q2, q3, [x9, #32]; ldp q4, q5, [x9, #64]; ldp q6, q7, [x9, #96]\n"
        "add x9, x9, #128; cmp x9, %[end]; b.lo 1b\n"
        "subs %[passes], %[passes], #1; b.ne 2b"
        : [passes] "+&r"(passes)
        : [start] "r"(buffer), [end] "r"(buffer + bytes)
        : "x9", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "cc", "memory");
}

#endif

}  // namespace prof::memtest
