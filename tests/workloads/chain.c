/* main > outer > wrapper (inlined) > middle > leaf > kernel (inlined), half of it in chain_leaf.c. */
#include "spin.h"

void middle(void);

INLINED void wrapper(void) {
    middle();
    STAY();
}

KEPT void outer(void) {
    wrapper();
    STAY();
}

int main(void) {
    outer();
    STAY();
    return 0;
}
