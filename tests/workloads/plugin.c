/* Built twice with different names for WORK, as a library or as a program. */
#include <unistd.h>

#include "spin.h"

#ifndef WORK
#define WORK work
#endif

static KEPT void WORK(void) {
    SPIN(200);
}

KEPT void entry(void) {
    WORK();
    STAY();
}

/* With an argument, first deletes that file. */
int main(int argc, char** argv) {
    if (argc > 1) unlink(argv[1]);
    entry();
    return 0;
}
