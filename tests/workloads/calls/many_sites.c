// Calls free(NULL) once from each of 40,000 places.
int main(void) {
#if defined(__x86_64__)
    __asm__ volatile("push %rax; .rept 40000; xor %edi, %edi; call free@PLT; .endr; pop %rax");
#else
    __asm__ volatile("str x30, [sp, -16]!; .rept 40000; mov x0, 0; bl free; .endr; ldr x30, [sp], 16");
#endif
    return 0;
}
