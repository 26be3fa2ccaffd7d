// Two ways to multiply without the * operator, for docs/tutorial.md.
#include <stdio.h>

static unsigned slow_multiply(unsigned a, unsigned b) {
    unsigned product = 0;
    for (unsigned done = 0; done < b; ++done) {
        product += a;
    }
    return product;
}

static unsigned fast_multiply(unsigned a, unsigned b) {
    unsigned product = 0;
    for (; b != 0; a <<= 1, b >>= 1) {
        if (b & 1) product += a;
    }
    return product;
}

int main(void) {
    unsigned mismatches = 0;
    for (unsigned a = 0; a < 1500; ++a) {
        for (unsigned b = 0; b < 1500; ++b) {
            mismatches += slow_multiply(a, b) != fast_multiply(a, b);
        }
    }
    printf("%u mismatches\n", mismatches);
    return mismatches != 0;
}
