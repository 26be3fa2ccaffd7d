// Start-up, on the first wrapped call or in the constructor, whichever comes first. System calls are made
// raw, as another preloaded library may wrap them and not be ready.
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim.h"

extern void* __libc_stack_end;

struct Hook hooks[CALL_ROWS];
struct CallsHeader* shared;

static uint64_t uncounted[CALL_ROWS];
static bool attaching;
static THREAD_LOCAL bool initialising;

/// False in an IFUNC resolver of a library that the loader relocates before this one.
static bool is_relocated(void) {
    static const volatile void* const volatile self = &self;
    return self == &self;
}

/// From the stack, since libc sets `environ` late, and a constructor may clear it.
static char** initial_environment(void) {
    char** words = __libc_stack_end;
    return words + (Word)words[0] + 2;
}

static const char* own_variable(char** environment) {
    for (; environment != NULL && *environment != NULL; ++environment) {
        const char* text = *environment;
        const char* name = CALLS_VARIABLE "=";
        while (*name != 0 && *text == *name) ++text, ++name;
        if (*name == 0) return text;
    }
    return NULL;
}

static uint64_t take_number(const char** text) {
    uint64_t number = 0;
    while (**text >= '0' && **text <= '9') number = number * 10 + (uint64_t)(*(*text)++ - '0');
    if (**text == ':') ++*text;
    return number;
}

static struct CallsHeader* map_shared_memory(void) {
    const char* text = own_variable(initial_environment());
    if (text == NULL) return NULL;
    const uint64_t segment = take_number(&text);
    const long address = syscall(SYS_shmat, segment, NULL, 0L);
    if (address == -1) return NULL;
    struct CallsHeader* header = (struct CallsHeader*)address;
    if (header->token != take_number(&text) || header->header_bytes != sizeof *header ||
        header->block_bytes != sizeof(struct CallBlock)) {
        syscall(SYS_shmdt, address);
        return NULL;
    }
    syscall(SYS_madvise, address, sizeof *header + header->block_count * header->block_bytes, MADV_DONTDUMP);
    return header;
}

static void report_uncounted(void) {
    for (int row = 0; row < CALL_ROWS; ++row) {
        ATOMIC_ADD(shared->uncounted[row], __atomic_exchange_n(&uncounted[row], 0, __ATOMIC_RELAXED));
    }
}

static void attach(void) {
    shared = map_shared_memory();
    if (shared != NULL && !prepare_blocks()) shared = NULL;
    if (shared != NULL) {
        identify_program();
        // The first program was not started through the shim.
        const bool first = ATOMIC_ADD(shared->attached, 1) == 0;
        struct CallLaunch* launch = first ? NULL : find_launch((const char*)getauxval(AT_EXECFN));
        if (launch != NULL) ATOMIC_ADD(launch->attached, 1);
    }
    for (int row = 0; row < CALL_ROWS; ++row) {
        const bool wanted = shared != NULL && (shared->wanted_rows >> row & 1) != 0;
        __atomic_store_n(&hooks[row].mode, wanted ? MODE_COUNT : MODE_PASS, __ATOMIC_RELEASE);
    }
    if (shared != NULL) report_uncounted();
}

/// The next definitions, not libc's: the program may bring its own allocator.
static void find_real_functions(void) {
#define NAME(symbol, ...) #symbol,
    static const char* const names[] = {CALL_FUNCTIONS(NAME)};
#undef NAME
    for (int row = 0; row < CALL_ROWS; ++row) STORE(hooks[row].real, (Function)dlsym(RTLD_NEXT, names[row]));
    find_real_launchers();
    find_real_dlclose();
}

__attribute__((constructor)) void initialise(void) {
    if (!is_relocated() || LOAD(attaching) || initialising) return;
    const int saved_errno = errno;
    // With signals held back, any call that arrives meanwhile on this thread is the shim's own doing.
    const uint64_t all_signals = UINT64_MAX;
    uint64_t old_signals = 0;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &old_signals, sizeof old_signals);
    initialising = true;
    find_real_functions();
    if (!__atomic_exchange_n(&attaching, true, __ATOMIC_ACQ_REL)) attach();
    initialising = false;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &old_signals, NULL, sizeof old_signals);
    errno = saved_errno;
}

void note_uncounted(enum CallRow row) {
    if (is_relocated() && initialising) return;
    ATOMIC_ADD(uncounted[row], 1);
    if (LOAD(shared) != NULL) report_uncounted();
}

/// AddressSanitizer refuses to start behind a preloaded library unless told that it may.
EXPORTED const char* __asan_default_options(void) {
    return "verify_asan_link_order=0";
}
