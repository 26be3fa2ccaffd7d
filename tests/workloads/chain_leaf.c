#include "spin.h"

INLINED void kernel(void) {
    SPIN(150); /* the hot line */
}

static KEPT void leaf(void) {
    /* In DWARF 4, GCC 12 garbles the ranges of a call that is inlined at the very start of a file's code. */
    __asm__ volatile("nop");
    kernel();
}

KEPT void middle(void) {
    leaf();
    STAY();
}
