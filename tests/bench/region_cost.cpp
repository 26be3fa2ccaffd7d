// region_cost time: an empty region beside two bare read()s of the same event, in nanoseconds.
// region_cost instructions: what an empty region costs for each counter read, in user-space instructions.
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <prof/regions.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr int rounds = 1000;

[[gnu::noinline]] void empty_regions(prof::Regions& regions) {
    for (int round = 0; round < rounds; ++round) const prof::Region region(regions, "empty");
}

[[gnu::noinline]] void bare_reads(int fd) {
    std::uint64_t reading[3];
    for (int round = 0; round < 2 * rounds; ++round) {
        if (read(fd, reading, sizeof reading) != sizeof reading) std::abort();
    }
}

template <class Work>
double nanoseconds_per_read(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() /
           (2 * rounds);
}

void compare_times() {
    perf_event_attr attr{};
    attr.size = sizeof attr;
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_PAGE_FAULTS;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.exclude_kernel = 1;
    const auto fd = static_cast<int>(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0));
    prof::Regions regions("page-faults:u");
    // The least of many short turns is what each costs when nothing interrupts it.
    double bare = 1e9;
    double region = 1e9;
    for (int turn = 0; turn < 500; ++turn) {
        bare = std::min(bare, nanoseconds_per_read([&] { bare_reads(fd); }));
        region = std::min(region, nanoseconds_per_read([&] { empty_regions(regions); }));
    }
    std::printf("{\"bare_ns\": %.1f, \"region_ns\": %.1f}\n", bare, region);
}

double instructions_per_read(const char* events) {
    prof::Regions regions(events);
    prof::Counters meter("instructions:u");
    empty_regions(regions);
    meter.start();
    if (!meter.reads_in_user_space()) std::abort();
    meter.reset();
    empty_regions(regions);
    const auto spent = static_cast<double>(meter.read()[0].value);
    return spent / (2.0 * rounds * static_cast<double>(regions.report().events.size()));
}

}  // namespace

int main(int argc, char** argv) {
    if (argc == 2 && std::string_view(argv[1]) == "instructions") {
        std::printf("{\"alone\": %.1f, ", instructions_per_read("cycles:u"));
        std::printf("\"in_pair\": %.1f, ", instructions_per_read("{cycles,instructions}:u"));
        std::printf("\"two_apart\": %.1f}\n", instructions_per_read("cycles:u,instructions:u"));
    } else {
        compare_times();
    }
}
