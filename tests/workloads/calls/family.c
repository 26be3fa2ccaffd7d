// Calls memset from many threads, processes and signal handlers. Build with -fno-builtin.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 77, MOST_THREADS = 1000 };

static long calls;
static pthread_barrier_t all_started;
static volatile long handled;

__attribute__((noinline)) static void clear(long times) {
    char buffer[SIZE];
    for (long turn = 0; turn < times; ++turn) memset(buffer, 0, SIZE);
}

static void* work(void* barrier) {
    clear(1);
    if (barrier != NULL) pthread_barrier_wait(barrier);
    clear(calls - 1);
    return NULL;
}

static void threads_at_once(long count) {
    static pthread_t threads[MOST_THREADS];
    pthread_barrier_init(&all_started, NULL, count);
    for (long at = 0; at < count; ++at) pthread_create(&threads[at], NULL, work, &all_started);
    for (long at = 0; at < count; ++at) pthread_join(threads[at], NULL);
}

static void threads_in_turn(long count) {
    for (pthread_t thread; count > 0; --count) {
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
    }
}

static pid_t raw_fork(void) {
    return syscall(SYS_clone, SIGCHLD, 0L, 0L, 0L, 0L);
}

// The parent has counted before it forks, and goes on counting beside its children.
static void processes(pid_t (*split)(void), long count, int at_once) {
    clear(1);
    for (long at = 1; at < count; ++at) {
        if (split() == 0) clear(calls), _exit(0);
        if (!at_once) wait(NULL);
    }
    clear(calls - 1);
    while (wait(NULL) > 0) continue;
}

static void* vfork_before_any_call(void* unused) {
    if (vfork() == 0) clear(calls), _exit(0);
    wait(NULL);
    threads_at_once(1);
    pthread_t rival;
    pthread_create(&rival, NULL, work, NULL);
    clear(calls);
    pthread_join(rival, NULL);
    return unused;
}

static void on_timer(int signal) {
    (void)signal;
    clear(1);
    ++handled;
}

static void under_signals(long signals) {
    signal(SIGALRM, on_timer);
    struct itimerval timer = {{0, 50}, {0, 50}};
    setitimer(ITIMER_REAL, &timer, NULL);
    long made = 0;
    for (; handled < signals; made += 1000) clear(1000);
    signal(SIGALRM, SIG_IGN);
    printf("%ld\n", made + handled);
}

// Hands over to itself through each way to exec, with every descriptor closed and in another folder.
static int exec_chain(char** argv, long left) {
    clear(calls);
    if (left == 1) return 0;
    char number[24];
    snprintf(number, sizeof number, "%ld", left - 1);
    argv[2] = number;
    close_range(0, ~0U, 0);
    if (chdir("/") != 0) return 1;
    if (left % 8 == 0) execv(argv[0], argv);
    if (left % 8 == 1) execve(argv[0], argv, environ);
    if (left % 8 == 2) execvp(argv[0], argv);
    if (left % 8 == 3) execvpe(argv[0], argv, environ);
    if (left % 8 == 4) execl(argv[0], argv[0], argv[1], argv[2], argv[3], NULL);
    if (left % 8 == 5) execlp(argv[0], argv[0], argv[1], argv[2], argv[3], NULL);
    if (left % 8 == 6) execle(argv[0], argv[0], argv[1], argv[2], argv[3], NULL, environ);
    pid_t child = 0;
    int status = 1;
    if (left % 8 == 7 && posix_spawn(&child, argv[0], NULL, NULL, argv, environ) == 0) wait(&status);
    return status != 0;
}

// MODE COUNT CALLS: COUNT threads or processes make CALLS calls each.
int main(int argc, char** argv) {
    if (argc != 4) return 2;
    const char* mode = argv[1];
    const long count = atol(argv[2]);
    calls = atol(argv[3]);
    if (strcmp(mode, "threads") == 0) threads_at_once(count);
    if (strcmp(mode, "short-threads") == 0) threads_in_turn(count);
    if (strcmp(mode, "fork") == 0) processes(fork, count, 1);
    if (strcmp(mode, "_Fork") == 0) processes(_Fork, count, 1);
    if (strcmp(mode, "clone") == 0) processes(raw_fork, count, 1);
    if (strcmp(mode, "short-processes") == 0) processes(fork, count, 0);
    if (strcmp(mode, "vfork") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, vfork_before_any_call, NULL);
        pthread_join(thread, NULL);
    }
    if (strcmp(mode, "signals") == 0) under_signals(count);
    if (strcmp(mode, "exec") == 0) return exec_chain(argv, count);
    if (strcmp(mode, "killed") == 0) threads_at_once(count), raise(SIGKILL);
    if (strcmp(mode, "wait") == 0) clear(calls), puts("ready"), fflush(stdout), pause();
    return 0;
}
