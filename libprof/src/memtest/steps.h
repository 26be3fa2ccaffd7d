#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { PROF_STEP_FUNCTIONS = 3 };

/// Where memreader, cachedreader and spinner start.
uintptr_t prof_step_function(unsigned number);

/// Takes `steps` steps from `offset`, starting again at the buffer's end. Returns the next offset.
size_t prof_take_steps(const char* buffer, size_t size, size_t stride, size_t offset, uint64_t steps,
                       bool fenced);

#ifdef __cplusplus
}
#endif
