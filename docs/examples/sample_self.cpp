// Samples its own process, and tallies the functions in a callback.
#include <prof/names.hpp>
#include <prof/recorder.hpp>

#include <cstdio>
#include <ctime>
#include <map>

// consume() runs on the recorder's thread, so the tally is only read after stop().
struct Tally : prof::SampleSink {
    void consume(const prof::Profile& profile, const prof::SampleBatch& batch) override {
        for (const prof::StackId stack : batch.stack) {
            ++samples[profile.locations[profile.stacks[stack].location].function];
        }
    }
    std::map<prof::FunctionId, int> samples;
};

[[gnu::noinline]] void spin() {
    for (volatile int step = 0; step < 1'000'000;) step = step + 1;
}

int main() {
    Tally tally;
    prof::Recorder recorder(prof::RecordOptions{}, tally);
    while (std::clock() < CLOCKS_PER_SEC / 2) spin();
    const prof::Profile profile = recorder.stop();

    for (const auto& [function, samples] : tally.samples) {
        std::printf("%6d %s\n", samples, prof::printable(profile.functions[function].name).c_str());
    }
}
