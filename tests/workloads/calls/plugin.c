// With -DNAME=f, a library whose function f calls memset. Else a program that loads, calls and unloads the
// libraries and functions that it is given in turn, so that they land at the same address.
#include <dlfcn.h>
#include <string.h>

#ifdef NAME

static char buffer[64];

void NAME(int times) {
    while (times-- > 0) memset(buffer, 0, sizeof buffer);
}

#else

int main(int argc, char** argv) {
    for (int at = 1; at + 1 < argc; at += 2) {
        void* library = dlopen(argv[at], RTLD_NOW);
        ((void (*)(int))dlsym(library, argv[at + 1]))(100 * at);
        dlclose(library);
    }
    return 0;
}

#endif
