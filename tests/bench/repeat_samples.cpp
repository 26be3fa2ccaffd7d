// Writes a recording with another's stacks and any number of samples. Usage: repeat_samples INPUT COUNT
// OUTPUT
#include <prof/recording.hpp>

int main(int argc, char** argv) {
    if (argc != 4) return 2;
    prof::SampleCollector collector;
    const prof::Profile profile = prof::read_recording(argv[1], collector);
    prof::SampleBatch batch = collector.samples();
    const std::uint64_t duration = batch.time.back() - batch.time.front();
    prof::RecordingWriter writer(argv[3]);
    for (std::uint64_t written = 0; written < std::stoull(argv[2]); written += batch.size()) {
        writer.consume(profile, batch);
        for (std::uint64_t& time : batch.time) time += duration;
    }
    writer.finish(profile);
}
