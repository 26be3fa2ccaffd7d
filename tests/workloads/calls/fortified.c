// Clears as many bytes of a buffer of 32 as it is told to. Build with -D_FORTIFY_SOURCE=2.
#include <stdlib.h>
#include <string.h>

char buffer[32];
char* volatile unknown = buffer;

int main(int argc, char** argv) {
    const size_t size = argc > 1 ? atoi(argv[1]) : 0;
    memset(buffer, 1, size);
    memset(unknown, 2, size / 2);
    return 0;
}
