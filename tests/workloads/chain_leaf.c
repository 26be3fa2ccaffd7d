#include "spin.h"

INLINED void kernel(void) {
    SPIN(150); /* the hot line */
}

static KEPT void leaf(void) {
    kernel();
}

KEPT void middle(void) {
    leaf();
    STAY();
}
