// Calls wrapped functions before the shim's constructor has run. Built as a library with -DLIBRARY, and as a
// program that links it; both with -fno-builtin.
#include <stdlib.h>
#include <string.h>

static char buffer[256];

#ifdef LIBRARY

static char* early_text;

static int check_early_text(void) {
    early_text = realloc(early_text, 1000);
    const int kept = strcmp(early_text, "abc") == 0;
    free(early_text);
    return kept;
}

// Runs while the loader relocates this library, before it has relocated the shim.
static int (*resolve(void))(void) {
    memset(buffer, 'x', 11);
    early_text = calloc(2, 2);
    memcpy(early_text, "abc", 4);
    const int right =
        strlen(buffer) == 11 && strchr(early_text, 'c') == early_text + 2 && strcmp(early_text, "abd") < 0;
    return right ? check_early_text : NULL;
}
static int resolved(void) __attribute__((ifunc("resolve")));

int library_works(void) {
    return resolved();
}

__attribute__((constructor)) static void construct(void) {
    memset(buffer, 0, 33);
}

#else

int library_works(void);

static void before_libc_starts(void) {
    memset(buffer, 0, 22);
}
__attribute__((used, section(".preinit_array"))) static void (*const preinit)(void) = before_libc_starts;

int main(void) {
    return !library_works();
}

#endif
