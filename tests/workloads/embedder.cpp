// Usage: embedder SCENARIO EVENTS   Counts known work through libprof, and prints what it got as JSON.
#include <prof/prof.h>
#include <sys/wait.h>
#include <prof/counters.hpp>
#include <prof/regions.hpp>

#include <atomic>
#include <cstdio>
#include <thread>

#include "known_counts.h"

namespace {

std::atomic<long> allocations = 0;

void print(const prof::Regions& regions) {
    std::fputs(regions.report().json().c_str(), stdout);
    std::fputs(regions.report().table().c_str(), stderr);
    std::fflush(stdout);
}

void nested(const char* events) {
    prof::Regions regions(events);
    const auto work = [&] {
        for (int round = 0; round < 5; ++round) {
            const prof::Region outer(regions, "outer");
            touch_pages(100);
            for (const char* name : {"first", "second \"\033\xff", "first"}) {
                const prof::Region inner(regions, name);
                touch_pages(200);
            }
        }
    };
    std::thread one(work), other(work);
    work();
    one.join();
    other.join();
    regions.begin("first");
    touch_pages(50);
    regions.end();
    regions.begin("unfinished");
    print(regions);
}

void loops(const char* events) {
    for (const bool in_user_space : {true, false}) {
        prof::Regions regions(events, {.user_space_reads = in_user_space});
        for (const unsigned long count : {2UL, 2UL, 1'000'000UL, 200'000'000UL}) {
            const std::string name = std::to_string(count);
            const prof::Region region(regions, name);
            run_instructions(count);
        }
        print(regions);
    }
}

void forked(const char* events) {
    prof::Regions regions(events);
    prof::Counters counters(events);
    counters.start();
    regions.begin("parent");
    if (fork() == 0) {
        counters.read();
        regions.end();
        regions.begin("child");
        touch_pages(300);
        regions.end();
        return print(regions);
    }
    int status = 0;
    wait(&status);
    if (status != 0) abort();
}

void start_stop(const char* events) {
    prof::Counters counters(events);
    prof::Regions regions(events);
    const auto show = [&](const char* step, std::span<const prof::Count> counts) {
        std::printf("\"%s\": [", step);
        for (const prof::Count& count : counts) {
            std::printf("%ld%s", count.counted() ? static_cast<long>(count.value) : -1,
                        &count == &counts.back() ? "], " : ", ");
        }
    };
    std::printf("{");
    touch_pages(1000);
    counters.start();
    touch_pages(100);
    for (int nap = 0; nap < 20; ++nap) usleep(1000);
    show("running", counters.read());
    std::printf("\"user_space\": %d, ", counters.reads_in_user_space());
    counters.stop();
    touch_pages(1000);
    counters.start();
    touch_pages(200);
    counters.stop();
    std::thread([&] { show("from_another_thread", counters.read()); }).join();
    show("resumed", counters.read_and_reset());
    show("reset", counters.read());

    counters.start();
    long before = 0;
    for (int round = 0; round < 100; ++round) {
        if (round == 1) before = allocations;
        const prof::Region region(regions, "a name that is too long for a short string");
        counters.read();
    }
    std::printf("\"allocations\": %ld}\n", allocations - before);
}

void misuse_from_c(const char* events) {
    prof_counters* counters = nullptr;
    prof_regions* regions = nullptr;
    prof_count unsized{};
    const prof_target nobody{sizeof nobody, PROF_PROCESS, 0x7fffffff};
    const auto show = [](prof_status status) { std::printf("%d %s\n", status, prof_last_error()); };
    show(prof_counters_open("page-fault", nullptr, &counters));
    prof_counters_start(counters);
    show(prof_counters_open(events, &nobody, &counters));
    if (prof_counters_open(events, nullptr, &counters) != PROF_OK ||
        prof_regions_open(events, &regions) != PROF_OK)
        abort();
    show(prof_counters_check(counters, 0));
    show(prof_counters_get(counters, 0, &unsized));
    show(prof_counters_get(counters, 99, &unsized));
    show(prof_region_end(regions));
    prof_counters_close(counters);
    prof_regions_close(regions);
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
    ++allocations;
    return malloc(size);
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
    free(memory);
}

[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept {
    free(memory);
}

int main(int argc, char** argv) {
    const std::string_view scenario = argc == 3 ? argv[1] : "";
    if (scenario == "nested") nested(argv[2]);
    if (scenario == "loops") loops(argv[2]);
    if (scenario == "forked") forked(argv[2]);
    if (scenario == "start-stop") start_stop(argv[2]);
    if (scenario == "misuse-from-c") misuse_from_c(argv[2]);
}
