#include <prof/formats/read.hpp>

#include <deque>

#include "input.hpp"
#include "output.hpp"
#include "printer.hpp"
#include "report/filter_options.hpp"
#include "subcommands.hpp"

namespace prof::cli {
namespace {

using script::Layout;

/// Prints samples as they come, except that they wait, in order, for names and lines that are still to come.
class Stream : public SampleSink {
public:
    Stream(script::Printer& printer, Output& output) : printer_(printer), output_(output) {}

    void consume(const Profile& profile, const SampleBatch& batch) override {
        summarizer_.consume(profile, batch);
        if (batch.empty()) return;
        waiting_.push_back(batch);
        for (; !waiting_.empty() && printer_.is_settled(profile, waiting_.front()); waiting_.pop_front())
            printer_.print(profile, waiting_.front());
        if (!output_.stream().flush()) throw Stopped{};
    }
    /// Empty if the output took no more, so that the rest of the input was of no use.
    std::optional<Summary> run(const std::string& path, const ImportOptions& import) try {
        Profile profile = formats::read_profile(path, *this, {.import = import});
        waiting_.emplace_back();  // So that the header shows when there are no samples.
        for (const SampleBatch& batch : waiting_) printer_.print(profile, batch);
        summarizer_.end_input(std::move(profile));
        return summarizer_.finish();
    } catch (const Stopped&) {
        return std::nullopt;
    }

private:
    struct Stopped {};

    script::Printer& printer_;
    Output& output_;
    Summarizer summarizer_;
    std::deque<SampleBatch> waiting_;
};

Layout read_layout(const Arguments& arguments) {
    arguments.exclusive({"reltime", "deltatime"});
    return {
        .fields = script::FieldChoice(arguments.all("fields")),
        .header = arguments.has("header"),
        .call_chains = !arguments.has("hide-call-graph"),
        .inlines = arguments.toggle("inline", "no-inline").value_or(true) ? Inlines::show : Inlines::hide,
        .max_stack =
            static_cast<std::uint64_t>(arguments.integer("max-stack", 1, INT64_MAX).value_or(INT64_MAX)),
        .nanoseconds = arguments.has("ns"),
        .time = arguments.has("reltime")     ? Layout::Time::since_first
                : arguments.has("deltatime") ? Layout::Time::since_previous
                                             : Layout::Time::clock,
        .full_paths = arguments.has("full-source-path"),
    };
}

bool selects_all(const Filter& filter) {
    return [](const auto&... lists) { return (lists.empty() && ...); }(
               filter.events, filter.times, filter.cpus, filter.pids, filter.tids, filter.comms, filter.dsos,
               filter.symbols);
}

int run(const Arguments& arguments) {
    const Layout layout = read_layout(arguments);
    const Filter filter = parse_filter(arguments);
    const std::vector<std::string> paths{input_path(arguments)};
    const bool lines =
        layout.fields.asks_for(script::srcline) || (layout.call_chains && layout.inlines == Inlines::show);
    const ImportOptions import = import_options(arguments, lines);

    // Some filters can be judged only at the end, so with any, the samples that pass are gathered first.
    std::optional<Summary> summary;
    if (!selects_all(filter)) {
        summary = summarize_inputs(paths, {.filter = filter, .keep_samples = true}, import);
        check_recorded(*summary);
    }
    Output output({}, Output::Mode::paged);
    script::Printer printer(layout, output.stream());
    if (summary) {
        printer.print(summary->profile, summary->samples);
    } else {
        summary = Stream(printer, output).run(paths.front(), import);
    }
    output.close();
    if (summary) print_data_warnings(*summary);
    return 0;
}

}  // namespace

Subcommand script_subcommand() {
    return {
        .name = "script",
        .summary = "Print every sample, in the layout of perf script",
        .description =
            "Prints a line for each sample, and below it the call chain if one was recorded, so that "
            "stackcollapse-perf, speedscope and other readers of perf script work unchanged. Lost samples, "
            "truncated stacks and missing symbols are reported on stderr.",
        .options = with_filter_options({
            input_option,
            {"fields", 'F', "FIELDS",
             "What to print, from comm, pid, tid, cpu, time, period, event, trace, addr, data_src, weight, "
             "ins_lat, ip, sym, symoff, dso, srcline, brstacksym and brstackoff. +FIELD and -FIELD change "
             "the default. A prefix hw:, sw:, trace:, raw: or break: limits the list to events of that "
             "type."},
            {"hide-call-graph", 'G', "", "Print only the sampled instruction."},
            {"max-stack", 0, "N", "Print at most this many frames of each call chain. Default: all."},
            {"inline", 0, "", "Show inlined functions in call chains. This is the default."},
            {"no-inline", 0, "", "Show only real functions."},
            {"full-source-path", 0, "", "Print whole paths in the srcline field."},
            {"ns", 0, "", "Print times to the nanosecond."},
            {"reltime", 0, "", "Print times since the first sample."},
            {"deltatime", 0, "", "Print times since the previous sample."},
            {"header", 0, "", "Start with comment lines on where and how the samples were recorded."},
            symfs_option,
            {"force", 'f', "", "Accepted for perf's sake: any readable file is read, whoever owns it."},
        }),
        .examples =
            {
                {"prof script > samples.txt", "Write a file for speedscope."},
                {"prof script -G -F comm,tid,time,ip,sym", "Print one short line for each sample."},
                {"prof script -i perf.data -F +pid,+srcline", "Add fields to the default."},
            },
        .run = run,
    };
}

}  // namespace prof::cli
