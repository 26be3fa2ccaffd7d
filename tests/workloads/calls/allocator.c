// An allocator to preload, whose blocks glibc's free would reject. It says so when it has served 108 bytes.
#include <stddef.h>
#include <string.h>
#include <unistd.h>

static _Alignas(16) char heap[1 << 24];
static size_t used;

void* malloc(size_t size) {
    if (size == 108 && write(1, "own\n", 4) != 4) return NULL;
    return heap + __atomic_fetch_add(&used, (size + 31) / 16 * 16, __ATOMIC_RELAXED) + 16;
}

void* calloc(size_t count, size_t size) {
    return malloc(count * size);
}

void* realloc(void* old, size_t size) {
    void* fresh = malloc(size);
    return old != NULL ? memmove(fresh, old, size) : fresh;
}

void free(void* block) {
    (void)block;
}
