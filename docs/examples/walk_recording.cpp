// Usage: walk_recording FILE   Prints each sample of a recording or a perf.data, with its callers.
#include <prof/error.hpp>
#include <prof/formats/read.hpp>
#include <prof/names.hpp>

#include <cstdio>

struct Printer : prof::SampleSink {
    void consume(const prof::Profile& profile, const prof::SampleBatch& batch) override {
        for (std::size_t sample = 0; sample < batch.size(); ++sample) {
            std::string line = profile.threads[batch.thread[sample]].name + ':';
            const prof::StackId leaf = batch.stack[sample];
            for (prof::StackId id = leaf; id != prof::none<prof::StackId>; id = profile.stacks[id].parent) {
                line += ' ' + profile.functions[profile.locations[profile.stacks[id].location].function].name;
            }
            if (prof::is_truncated(profile.stacks[leaf].end)) line += " [truncated]";
            std::puts(prof::printable(line).c_str());
        }
    }
};

int main(int argc, char** argv) {
    try {
        Printer printer;
        const prof::Profile profile = prof::formats::read_profile(argc > 1 ? argv[1] : "prof.data", printer);
        for (const std::string& note : profile.notes)
            std::fprintf(stderr, "%s\n", prof::printable(note).c_str());
    } catch (const prof::Error& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
