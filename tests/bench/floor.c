/* The least that any profiler pays: prof's default events on a command, with every sample thrown away.
   Usage: floor stat|record COMMAND... */
#define _GNU_SOURCE
#include <linux/perf_event.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { most_cpus = 1024, ring_bytes = 4 << 20 };

static int open_event(struct perf_event_attr attr, unsigned type, unsigned config, int pid, int cpu) {
    attr.size = sizeof attr;
    attr.type = type;
    attr.config = config;
    attr.disabled = attr.enable_on_exec = attr.inherit = 1;
    attr.exclude_kernel = attr.exclude_callchain_kernel = geteuid() != 0;
    return (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);
}

int main(int argc, char** argv) {
    int gate[2];
    if (argc < 3 || pipe(gate) != 0) return 2;
    const int child = fork();
    if (child == 0) {
        if (read(gate[0], gate, 1) == 1) execvp(argv[2], argv + 2);
        _exit(127);
    }
    static struct pollfd waits[1 + most_cpus];
    static struct perf_event_mmap_page* rings[most_cpus];
    const int cpus = strcmp(argv[1], "record") == 0 ? (int)sysconf(_SC_NPROCESSORS_ONLN) : 0;
    for (unsigned number = 0; cpus == 0 && number < 4; ++number) {
        open_event((struct perf_event_attr){0}, PERF_TYPE_SOFTWARE, 1 + number, child, -1);
        open_event((struct perf_event_attr){0}, PERF_TYPE_HARDWARE, number < 2 ? number : 2 + number, child,
                   -1);
    }
    for (int cpu = 0; cpu < cpus; ++cpu) {
        const struct perf_event_attr attr = {.sample_freq = 999,
                                             .freq = 1,
                                             .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                                            PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN |
                                                            PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                             .exclude_callchain_user = 1,
                                             .sample_regs_user = 0xff01ff,
                                             .sample_stack_user = 32768};
        int event = open_event(attr, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, child, cpu);
        if (event < 0) event = open_event(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, child, cpu);
        rings[cpu] = mmap(NULL, getpagesize() + ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
        if (rings[cpu] == MAP_FAILED) return 1;
        waits[1 + cpu] = (struct pollfd){event, POLLIN, 0};
    }
    waits[0] = (struct pollfd){(int)syscall(SYS_pidfd_open, child, 0), POLLIN, 0};
    if (write(gate[1], "", 1) != 1) return 1;
    while (poll(waits, 1 + cpus, -1) > 0 && waits[0].revents == 0) {
        for (int cpu = 0; cpu < cpus; ++cpu) rings[cpu]->data_tail = rings[cpu]->data_head;
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WEXITSTATUS(status);
}
