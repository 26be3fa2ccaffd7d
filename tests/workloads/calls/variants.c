// Implementations for --variant: plain_* are right, and each of the others is wrong in the way that it is
// named.
#include <stddef.h>
#include <stdlib.h>

typedef volatile unsigned char Byte;

void* plain_memset(void* to, int value, size_t size) {
    for (size_t at = 0; at < size; ++at) ((Byte*)to)[at] = value;
    return to;
}

void* plain_memcpy(void* to, const void* from, size_t size) {
    for (size_t at = 0; at < size; ++at) ((Byte*)to)[at] = ((const Byte*)from)[at];
    return to;
}

void* plain_memmove(void* to, const void* from, size_t size) {
    if (to < from) return plain_memcpy(to, from, size);
    while (size-- > 0) ((Byte*)to)[size] = ((const Byte*)from)[size];
    return to;
}

int plain_memcmp(const void* left, const void* right, size_t size) {
    for (size_t at = 0; at < size; ++at) {
        const int difference = ((const Byte*)left)[at] - ((const Byte*)right)[at];
        if (difference != 0) return difference;
    }
    return 0;
}

void* plain_memchr(const void* start, int value, size_t size) {
    for (size_t at = 0; at < size; ++at) {
        if (((const Byte*)start)[at] == (unsigned char)value) return (char*)start + at;
    }
    return NULL;
}

size_t plain_strlen(const char* text) {
    return (char*)plain_memchr(text, 0, -1) - text;
}

int plain_strcmp(const char* left, const char* right) {
    return plain_memcmp(left, right, plain_strlen(left) + 1);
}

char* plain_strchr(const char* text, int value) {
    return plain_memchr(text, value, plain_strlen(text) + 1);
}

void* overrunning_memset(void* to, int value, size_t size) {
    return plain_memset(to, value, size == 17 ? 18 : size);
}

void* unreturning_memset(void* to, int value, size_t size) {
    return (char*)plain_memset(to, value, size) + size;
}

void* short_on_large_memset(void* to, int value, size_t size) {
    return plain_memset(to, value, size > 1000000 ? size - 1 : size);
}

void* crashing_memset(void* to, int value, size_t size) {
    return plain_memset(size == 40 ? NULL : to, value, size);
}

void* exiting_memset(void) {
    exit(0);
}

void* endless_memset(void* to, int value, size_t size) {
    for (;;) plain_memset(to, value, size);
}

void* overreading_memcpy(void* to, const void* from, size_t size) {
    (void)((const Byte*)from)[size];
    return plain_memcpy(to, from, size);
}

void* forward_memmove(void* to, const void* from, size_t size) {
    return plain_memcpy(to, from, size);
}

int signed_memcmp(const signed char* left, const signed char* right, size_t size) {
    for (size_t at = 0; at < size; ++at) {
        if (left[at] != right[at]) return left[at] - right[at];
    }
    return 0;
}

void* one_too_far_memchr(const void* start, int value, size_t size) {
    return plain_memchr(start, value, size + 1);
}

size_t one_byte_strlen(const char* text) {
    return plain_strlen(text) % 256;
}

int prefix_strcmp(const char* left, const char* right) {
    return plain_memcmp(left, right, plain_strlen(left));
}

char* terminator_blind_strchr(const char* text, int value) {
    return plain_memchr(text, value, plain_strlen(text));
}
