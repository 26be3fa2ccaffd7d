// Notes each program that is started, so that one in which the shim never wakes up can be named. The wrappers
// pass everything on as it is.
#include <dlfcn.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "shim.h"

#define LAUNCHERS(EACH) \
    EACH(execve)        \
    EACH(execv) EACH(execvp) EACH(execvpe) EACH(posix_spawn) EACH(posix_spawnp) EACH(system) EACH(popen)

#define DECLARE(name) static __typeof__(name)* real_##name;
LAUNCHERS(DECLARE)

void find_real_launchers(void) {
#define FIND(name) STORE(real_##name, (__typeof__(name)*)dlsym(RTLD_NEXT, #name));
    LAUNCHERS(FIND)
}

static struct CallLaunch* begin_launch(const char* path) {
    initialise();
    struct CallLaunch* launch = find_launch(path);
    if (launch == NULL) return NULL;
    // A search of PATH tries many names. The one that stands is the last, which ran.
    if (ATOMIC_ADD(launch->started, 1) <= LOAD(launch->attached)) name_launch(launch, path);
    return launch;
}

static int end_launch(struct CallLaunch* launch, int status) {
    if (launch != NULL && status != 0) ATOMIC_ADD(launch->started, -1);
    return status;
}

#define WRAP(name, parameters, arguments)                 \
    EXPORTED int name parameters {                        \
        struct CallLaunch* launch = begin_launch(path);   \
        return end_launch(launch, real_##name arguments); \
    }
#define SPAWN_PARAMETERS                                                       \
    (pid_t * pid, const char* path, const posix_spawn_file_actions_t* actions, \
     const posix_spawnattr_t* options, char* const argv[], char* const envp[])

WRAP(execve, (const char* path, char* const argv[], char* const envp[]), (path, argv, envp))
WRAP(execv, (const char* path, char* const argv[]), (path, argv))
WRAP(execvp, (const char* path, char* const argv[]), (path, argv))
WRAP(execvpe, (const char* path, char* const argv[], char* const envp[]), (path, argv, envp))
WRAP(posix_spawn, SPAWN_PARAMETERS, (pid, path, actions, options, argv, envp))
WRAP(posix_spawnp, SPAWN_PARAMETERS, (pid, path, actions, options, argv, envp))

EXPORTED int system(const char* command) {
    begin_launch("/bin/sh");
    return real_system(command);
}

EXPORTED FILE* popen(const char* command, const char* mode) {
    struct CallLaunch* launch = begin_launch("/bin/sh");
    FILE* pipe = real_popen(command, mode);
    end_launch(launch, pipe == NULL);
    return pipe;
}

enum ListForm { LIST_PLAIN, LIST_SEARCH, LIST_WITH_ENVIRONMENT };

static int exec_list(enum ListForm form, const char* path, const char* first, va_list rest) {
    va_list again;
    va_copy(again, rest);
    size_t count = 1;
    for (const char* word = first; word != NULL; word = va_arg(again, const char*)) ++count;
    va_end(again);
    char* argv[count];
    argv[0] = (char*)first;
    for (size_t at = 1; at < count; ++at) argv[at] = va_arg(rest, char*);

    struct CallLaunch* launch = begin_launch(path);
    if (form == LIST_PLAIN) return end_launch(launch, real_execv(path, argv));
    if (form == LIST_SEARCH) return end_launch(launch, real_execvp(path, argv));
    return end_launch(launch, real_execve(path, argv, va_arg(rest, char* const*)));
}

#define WRAP_LIST(name, form)                                     \
    EXPORTED int name(const char* path, const char* first, ...) { \
        va_list rest;                                             \
        va_start(rest, first);                                    \
        const int status = exec_list(form, path, first, rest);    \
        va_end(rest);                                             \
        return status;                                            \
    }
WRAP_LIST(execl, LIST_PLAIN)
WRAP_LIST(execlp, LIST_SEARCH)
WRAP_LIST(execle, LIST_WITH_ENVIRONMENT)
