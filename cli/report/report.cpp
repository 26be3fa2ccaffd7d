#include <fmt/core.h>
#include <unistd.h>
#include <prof/error.hpp>
#include <prof/formats/csv.hpp>
#include <prof/formats/dot.hpp>
#include <prof/formats/firefox.hpp>
#include <prof/formats/folded.hpp>
#include <prof/formats/html.hpp>
#include <prof/formats/pprof.hpp>

#include "annotation.hpp"
#include "base/text.hpp"
#include "input.hpp"
#include "output.hpp"
#include "report/filter_options.hpp"
#include "report/json.hpp"
#include "report/text.hpp"
#include "subcommands.hpp"

namespace prof::cli {
namespace {

// Operands too, since the shell turns "-i rank*.data" into one option and operands.
std::vector<std::string> report_inputs(const Arguments& arguments) {
    if (arguments.operands().empty()) return input_paths(arguments);
    std::vector<std::string> paths = arguments.all("input");
    paths.insert(paths.end(), arguments.operands().begin(), arguments.operands().end());
    return paths;
}

SummaryOptions summary_options(const Arguments& arguments, const ReportRequest& request) {
    const Format format = request.format;
    SummaryOptions options{.filter = parse_filter(arguments),
                           .keep_samples = format == Format::firefox || format == Format::html,
                           .by_latency = arguments.has("mem-mode")};
    if (format == Format::pprof) options.keys = {SortKey::tid};
    if (format == Format::text || format == Format::json || format == Format::csv)
        options.keys = request.keys;
    return options;
}

// For a format that holds one event: the first with samples. Warns if that leaves others out.
EventId only_event(const Summary& summary, std::vector<Warning>& warnings) {
    EventId first = none<EventId>;
    for (std::uint32_t row = 0; row < summary.events.size(); ++row) {
        if (summary.events[EventId{row}].cost.samples == 0) continue;
        if (first == none<EventId>) {
            first = EventId{row};
            continue;
        }
        warnings.push_back(
            {Warning::Kind::note,
             fmt::format("This format holds one event, and shows {}.", summary.profile.events[first].name),
             fmt::format("Choose another with --event, such as {}.",
                         summary.profile.events[EventId{row}].name)});
        break;
    }
    return first;
}

int run_report(const Arguments& arguments) {
    const ReportRequest request(arguments);
    const std::vector<std::string> inputs = report_inputs(arguments);
    const std::string path = output_path(arguments, inputs);
    const bool to_file = !path.empty() && path != "-";
    if (request.format == Format::pprof && !to_file && isatty(STDOUT_FILENO) != 0) {
        throw UsageError("the pprof format is binary; write it to a file with -o");
    }

    const SummaryOptions wanted = summary_options(arguments, request);
    Summary summary = summarize_inputs(inputs, wanted, import_options(arguments, request.needs_lines()));
    check_recorded(summary);
    std::vector<Warning> warnings = report_warnings(summary);
    for (std::uint32_t row = 0; row < summary.events.size() && request.relative; ++row) {
        summary.events[EventId{row}].unfiltered = summary.events[EventId{row}].cost;
    }
    const bool has_sections = request.format == Format::text || request.format == Format::json;
    const std::vector<Section> sections =
        has_sections ? find_sections(summary, request) : std::vector<Section>();
    const Annotation annotation =
        request.format == Format::html ? annotate_for_report(summary, arguments) : Annotation();

    Output output(path, request.format == Format::text && !arguments.has("stdio") ? Output::Mode::paged
                                                                                  : Output::Mode::replace);
    std::ostream& out = output.stream();
    switch (request.format) {
        case Format::text:
            write_text_report(out, summary, sections, request,
                              std::span(warnings).first(to_file ? warnings.size() : 0),
                              TextStyle(output, request.full_names));
            break;
        case Format::json:
            write_json_report(out, summary, sections, request, warnings);
            break;
        case Format::csv:
            formats::write_csv(out, summary, request.keys,
                               {request.children.value_or(false), request.percent_limit.value_or(0)});
            break;
        case Format::folded:
            formats::write_folded(out, summary, only_event(summary, warnings), request.inlines);
            break;
        case Format::html:
            formats::write_html_report(out, summary, annotation,
                                       {inputs, request.inlines, request.full_names, warnings});
            break;
        case Format::pprof:
            formats::write_pprof(out, summary, request.inlines);
            break;
        case Format::firefox:
            formats::write_firefox(out, summary, {request.inlines, base::lower_case(path).ends_with(".gz")});
            break;
        case Format::dot: {
            formats::DotOptions options{request.inlines, request.full_names};
            options.least_percent = request.percent_limit.value_or(options.least_percent);
            formats::write_dot(out, summary, only_event(summary, warnings), options);
            break;
        }
    }
    output.close();
    // Last, so that neither a long table nor the pager hides them.
    if (!arguments.has("quiet")) print_warnings(warnings);
    return 0;
}

}  // namespace

Subcommand report_subcommand() {
    return {
        .name = "report",
        .summary = "Show where a recording's cost lies, or export it",
        .operands = "[FILE]...",
        .description =
            "Prints a table of self and total cost, a call tree, or the callers and callees of one function; "
            "or writes a format for another tool. Several inputs are merged by build id.",
        .options = with_filter_options(with_code_options({
            input_option,
            {"output", 'o', "FILE", "Write here. Without --format, the name's ending chooses the format."},
            {"format", 0, "text|json|csv|folded|html|pprof|firefox|dot", "What to write. Default: text."},
            {"sort", 's', "KEYS",
             "What rows are told apart by. Default: comm,dso,symbol. Also pid, tid, cpu, inline, srcfile, "
             "srcline; for memory daddr, dcacheline, page, mem, tlb, snoop, latency; for branches dso_from, "
             "dso_to, symbol_from, symbol_to, srcline_from, srcline_to, mispredict, cycles."},
            {"children", 0, "", "Order rows by total cost, which includes callees, instead of self cost."},
            {"no-children", 0, "", "Show self cost only."},
            {"call-graph", 'g', "[caller|callee|none]",
             "Show a call tree from the callers' side (the default) or the callees'."},
            {"inverted", 'G', "", "The same as -g caller."},
            {"function", 0, "NAME",
             "Show this function's callers and callees; with -g, also the tree that starts at it."},
            {"max-stack", 0, "N", "Limit a call tree to this depth. Default: 128 from the callees' side."},
            {"percent-limit", 0, "PERCENT",
             "Leave out smaller rows and branches. Default: 0 for tables, 0.5 for trees."},
            {"percentage", 0, "absolute|relative",
             "Whether shares are of all samples (the default) or of those that pass the filters."},
            {"inline", 0, "", "Show inlined functions as frames of stacks, which is the default."},
            {"no-inline", 0, "", "Show real functions only."},
            {"full-names", 0, "", "Neither fold template arguments nor cut names to fit."},
            {"branch-stack", 'b', "", "Count branches, by default by comm,dso_from,symbol_from,symbol_to."},
            {"mem-mode", 0, "", "Weigh samples by latency, by default by mem,tlb,dso,symbol."},
            no_code_option,
            symfs_option,
            {"quiet", 'q', "", "Print no warnings."},
            {"stdio", 0, "", "Use no pager."},
            {"show-nr-samples", 'n', "", "Accepted for perf's sake: counts of samples are always shown."},
            {"header", 0, "", "Accepted for perf's sake: the header is always shown."},
            {"force", 'f', "", "Accepted for perf's sake: any readable file is read, whoever owns it."},
        })),
        .examples = {{"prof report", "The hottest functions of prof.data."},
                     {"prof report -g", "A call tree from the top; -g callee starts at the hot functions."},
                     {"prof report --function malloc", "Who calls malloc, and what it calls."},
                     {"prof report --sort srcline --time 2s-5s", "The hottest lines during three seconds."},
                     {"prof report -o report.html", "One page with flame graph, timeline and source."},
                     {"prof report -i rank*.data -o job.pb.gz", "Many recordings merged, for pprof."}},
        .run = run_report,
    };
}

}  // namespace prof::cli
