#include <fmt/core.h>
#include <sys/stat.h>
#include <prof/recording.hpp>

#include "input.hpp"
#include "subcommands.hpp"
#include "terminal.hpp"

namespace prof::cli {
namespace {

/// Sums the samples on their way to the file, to tell what the new recording lacks while that can be mended.
class Conversion : public SampleSink {
public:
    Conversion(const std::string& path, int compression_level) : writer(path, compression_level) {}
    void consume(const Profile& profile, const SampleBatch& batch) override {
        writer.consume(profile, batch);
        summarizer.consume(profile, batch);
        samples += batch.size();
    }

    RecordingWriter writer;
    Summarizer summarizer;
    std::uint64_t samples = 0;
};

bool same_file(const std::string& one, const std::string& other) {
    struct stat first {};
    struct stat second {};
    return stat(one.c_str(), &first) == 0 && stat(other.c_str(), &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

int run(const Arguments& arguments) {
    std::vector<std::string> inputs = arguments.all("input");
    inputs.insert(inputs.end(), arguments.operands().begin(), arguments.operands().end());
    if (inputs.size() > 1) throw UsageError("convert reads one file; name the output with -o");
    const std::string input = inputs.empty() ? "perf.data" : inputs.front();
    const std::string output = arguments.text("output").value_or("prof.data");
    if (same_file(input, output + ".old") && access(output.c_str(), F_OK) == 0)
        throw UsageError(
            fmt::format("keeping '{}' as .old would replace the input; choose another -o", output));
    if (same_file(input, output))
        throw UsageError(fmt::format("'{}' is the input; choose another -o", output));
    ImportOptions import = import_options(arguments, true);
    import.code = true;

    constexpr int level = 15;  // Nothing waits for the writer here, as a running program would.
    Conversion conversion(output, arguments.integer("compression-level", 1, 22).value_or(level));
    Profile profile = read_input(input, conversion, import);
    conversion.writer.finish(profile);

    conversion.summarizer.end_input(std::move(profile));
    print_data_warnings(conversion.summarizer.finish());
    notify(fmt::format("wrote {} samples to {} ({})", format_count(conversion.samples),
                       output == "-" ? "standard output" : output,
                       format_bytes(conversion.writer.bytes_written())));
    return 0;
}

}  // namespace

Subcommand convert_subcommand() {
    return {
        .name = "convert",
        .summary = "Turn a perf.data into a small, self-contained recording",
        .operands = "[PERF_DATA]",
        .description =
            "Unwinds the stacks of a perf.data and keeps them with their names, lines and the hot functions' "
            "code, so that the result opens on any machine. Run it where the profiled binaries are. Given a "
            "recording that was cut short, it adds the lines that were still to be looked up.",
        .options =
            {
                {"input", 'i', "FILE",
                 "Another way to name the input; - is standard input. Default: perf.data."},
                {"output", 'o', "FILE", "The recording to write; - is standard output. Default: prof.data."},
                symfs_option,
                {"compression-level", 0, "N", "The zstd level, from 1 to 22. Default: 15."},
            },
        .examples =
            {
                {"prof convert perf.data -o prof.data", "Keep a profile without its stack dumps."},
                {"prof convert --symfs rootfs board.data", "Convert a file from another machine."},
            },
        .run = run,
    };
}

}  // namespace prof::cli
