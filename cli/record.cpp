#include <fmt/core.h>
#include <poll.h>
#include <prof/recorder.hpp>

#include <chrono>
#include <optional>

#include "arguments.hpp"
#include "base/text.hpp"
#include "interrupts.hpp"
#include "subcommands.hpp"
#include "target.hpp"
#include "terminal.hpp"

namespace prof::cli {
namespace {

constexpr int status_interval_ms = 100;
constexpr int grace_after_signal_ms = 3000;

// "32768" or "32K"
std::optional<std::uint64_t> parse_bytes(std::string_view text) {
    const std::size_t unit = std::min(text.find_first_not_of("0123456789"), text.size());
    const auto number = base::parse_number<std::uint32_t>(text.substr(0, unit));
    const std::string suffix = base::lower_case(base::trim(text.substr(unit)));
    const std::size_t power = suffix.empty() ? 0 : std::string_view("bkmg").find(suffix.front());
    if (!number || suffix.size() > 1 || power == std::string_view::npos) return std::nullopt;
    return std::uint64_t{*number} << 10 * power;
}

void read_call_graph(const std::string& text, RecordOptions& options) {
    std::string_view size = text;
    const std::string method = base::lower_case(base::trim(base::take_until(size, ',')));
    const auto bytes = size.empty() ? options.stack_bytes : parse_bytes(base::trim(size));
    if (method == "dwarf" && bytes && *bytes > 0 && *bytes <= 65536) {
        options.stack_bytes =
            static_cast<std::uint32_t>(std::min<std::uint64_t>(*bytes, RecordOptions::most_stack_bytes));
    } else if (size.empty() && (method == "fp" || method == "none" || method == "no")) {
        options.call_graph = method == "fp" ? Unwinding::frame_pointer : Unwinding::none;
    } else {
        throw UsageError(fmt::format("--call-graph takes dwarf, dwarf,BYTES (up to {}), fp or none, not '{}'",
                                     RecordOptions::most_stack_bytes, text));
    }
}

std::uint32_t read_ring_pages(std::string_view text) {
    const auto page = static_cast<std::uint64_t>(getpagesize());
    const auto pages = base::parse_number<std::uint32_t>(text);
    const std::uint64_t count = pages ? *pages : (parse_bytes(text).value_or(0) + page - 1) / page;
    if (count > 0 && count <= UINT32_MAX) return static_cast<std::uint32_t>(count);
    throw UsageError(
        fmt::format("-m (--mmap-pages) takes a number of pages, or a size such as 8M, not '{}'", text));
}

RecordOptions read_options(const Arguments& arguments) {
    arguments.exclusive({"freq", "count"});
    RecordOptions options;
    // The recorder lowers a rate that is above the kernel's limit.
    options.frequency =
        arguments.text("freq") == "max" ? INT32_MAX : arguments.integer("freq", 1, INT32_MAX).value_or(0);
    options.period = arguments.integer("count", 1, INT64_MAX).value_or(0);
    if (const auto method = arguments.text("call-graph")) read_call_graph(*method, options);
    if (const auto pages = arguments.text("mmap-pages"))
        options.ring_pages = read_ring_pages(base::trim(*pages));
    options.target = read_target(arguments);
    options.inherit = !arguments.has("no-inherit");
    options.delay_ms = static_cast<std::uint32_t>(arguments.integer("delay", 0, INT32_MAX).value_or(0));
    options.data_addresses = arguments.has("data");
    options.weights = arguments.has("weight");
    options.branches = arguments.has("branch-any");
    options.off_cpu = arguments.has("off-cpu");
    for (const std::string& text : arguments.all("event")) {
        for (Event& event : parse_events(text)) options.events.push_back(std::move(event));
    }
    if (options.target.empty() && arguments.operands().empty()) {
        throw UsageError("there is nothing to record: give a command, or -p, -t, -a or -C");
    }
    return options;
}

std::string summary(const RecordStatus& status, std::uint64_t bytes) {
    std::string text = fmt::format("{} sample{}, {}", format_count(status.samples),
                                   status.samples == 1 ? "" : "s", format_bytes(bytes));
    if (const std::uint64_t stacks = status.whole_stacks + status.truncated_stacks; stacks > 0) {
        // Rounded down, so that 100% means all.
        const std::uint64_t per_mille = status.whole_stacks * 1000 / stacks;
        text += fmt::format(", {}.{}% of stacks whole", per_mille / 10, per_mille % 10);
    }
    const std::uint64_t lost = status.losses.lost_samples();
    return text + (lost == 0 ? ", none lost" : fmt::format(", {} lost", format_count(lost)));
}

void report_losses(const Losses& losses) {
    const auto report = [](std::uint64_t count, std::string_view what, std::string_view remedy) {
        if (count > 0) notify(fmt::format("{}: {}. {}", what, format_count(count), remedy));
    };
    report(losses.kernel, "Samples lost in the kernel, whose rings were full", "Lower -F, or raise -m.");
    report(losses.dropped, "Samples dropped as prof or its output fell behind", "Lower -F.");
    report(losses.shortened, "Stacks shortened as prof or its output fell behind", "Lower -F.");
    report(losses.throttled, "Times that the kernel throttled sampling", "Totals are too low. Lower -F.");
}

void report_cost(const RecordStatus& status) {
    const auto per = [](std::uint64_t amount, std::uint64_t count) {
        return static_cast<double>(amount) / static_cast<double>(std::max<std::uint64_t>(count, 1));
    };
    notify(fmt::format(
        "{} frames, {:.2f}% from the rule cache; ingest took {:.0f} ns a frame, {:.0f} ns a sample",
        format_count(status.frames), 100 - 100 * per(status.rule_cache_misses, status.frames),
        per(status.ingest_cpu_ns, status.frames), per(status.ingest_cpu_ns, status.samples)));
}

void wait_for_either(const Interrupts& interrupts, const Command* command, int milliseconds) {
    pollfd waits[] = {{interrupts.descriptor(), POLLIN, 0},
                      {command != nullptr ? command->descriptor() : -1, POLLIN, 0}};
    poll(waits, std::size(waits), milliseconds);
}

int run_record(const Arguments& arguments) {
    const RecordOptions options = read_options(arguments);
    const std::string path = arguments.text("output").value_or("prof.data");
    const bool piped = path == "-";
    if (piped && isatty(STDOUT_FILENO) != 0)
        throw UsageError("a recording is not text: redirect it, or give -o a file");
    const auto level =
        arguments.integer("compression-level", 1, 22).value_or(RecordingWriter::default_compression_level);
    const bool quiet = arguments.has("quiet");

    Interrupts interrupts;
    std::optional<Command> launched;
    if (!arguments.operands().empty())
        launched.emplace(arguments.operands(), CommandOptions{.stdout_to_stderr = piped});
    Command* command = launched ? &*launched : nullptr;
    RecordingWriter file(path, static_cast<int>(level));
    Recorder recorder(options, file, command);
    if (command != nullptr) command->release();
    for (const std::string& adjustment : recorder.adjustments()) {
        if (!quiet) notify(adjustment);
    }

    StatusLine status_line;
    while (interrupts.take(command) == 0 && !(command != nullptr && command->has_ended()) &&
           !has_ended(options.target)) {
        const RecordStatus status = recorder.status();
        if (status.failed) break;
        if (!quiet) status_line.show("recording: " + summary(status, file.bytes_written()));
        wait_for_either(interrupts, command, status_interval_ms);
    }
    status_line.erase();
    const Profile profile = recorder.stop();

    const RecordStatus status = recorder.status();
    const std::vector<std::string>& told = recorder.adjustments();
    for (const std::string& note : profile.notes) {
        if (std::find(told.begin(), told.end(), note) == told.end()) notify(note);
    }
    if (!quiet)
        notify(fmt::format("wrote {}: {}", piped ? "standard output" : path,
                           summary(status, file.bytes_written())));
    report_losses(status.losses);
    if (arguments.has("verbose")) report_cost(status);
    if (command == nullptr) return 0;
    if (interrupts.last() != 0) wait_for_either(interrupts, command, grace_after_signal_ms);
    if (!command->has_ended()) return interrupts.last() != 0 ? 128 + interrupts.last() : 0;
    const CommandExit exit = command->wait();
    if (exit.signal != 0 && interrupts.last() == 0) notify("the command " + describe(exit));
    return exit.status();
}

}  // namespace

Subcommand record_subcommand() {
    return {
        .name = "record",
        .summary = "Sample a program, with whole stacks, into a recording",
        .operands = "[--] [COMMAND...]",
        .description =
            "Samples a command and its children, or what is already running, and unwinds each stack as it "
            "goes. No frame pointers are needed. The recording carries its own names, lines and hot code, "
            "and opens even if prof is killed. With -p, -t, -a or -C, a command only sets the duration; "
            "without one, Ctrl-C ends it.",
        .options = with_target_options({
            {"event", 'e', "EVENTS", "What to sample; may be repeated. Default: cycles, else cpu-clock."},
            {"freq", 'F', "HZ", "Samples a second, or 'max'. Default: 999."},
            {"count", 'c', "PERIOD", "Take a sample every PERIOD events instead."},
            {"output", 'o', "FILE",
             "Where to write; '-' is standard output. Default: prof.data. A file that is there is kept as "
             "FILE.old."},
            {"stacks", 'g', "", "Record stacks, as is the default."},
            {"call-graph", 0, "dwarf|fp|none",
             "How to find callers. 'dwarf,BYTES' sets how much stack is copied, up to 65528. Default: "
             "dwarf,32768."},
            {"off-cpu", 0, "",
             "Add the event offcpu-time: nanoseconds spent blocked, under the stack that blocked."},
            {"data", 'd', "", "Record data addresses, and the memory level where the hardware gives it."},
            {"weight", 'W', "", "Record each sample's weight, usually a latency."},
            {"branch-any", 'b', "", "Record the hardware's stack of taken branches."},
            {"delay", 'D', "MS", "Start sampling after MS milliseconds."},
            {"no-inherit", 'i', "", "Do not follow new threads and children."},
            {"mmap-pages", 'm', "PAGES",
             "Each CPU's ring, in pages or as a size such as 8M. Default: by the rate."},
            {"compress", 'z', "", "Compress, as is always done."},
            {"compression-level", 0, "N", "zstd's level, from 1 to 22."},
            {"quiet", 'q', "", "Print only errors and losses."},
            {"verbose", 'v', "", "Also print what unwinding cost."},
        }),
        .examples = {{"prof record -- g++ -c big.cpp", "Profile a command and its children."},
                     {"prof record -p 1234 -- sleep 10", "Profile a running process for ten seconds."},
                     {"prof record --off-cpu -- ./server", "Also see where it waits."},
                     {"prof record -e page-faults -c 1 -d -- ./program",
                      "Record every page fault, with its address."},
                     {"prof record -o - -- ./program | prof report -i -", "Report without a file."}},
        .runs_command = true,
        .run = run_record,
    };
}

}  // namespace prof::cli
