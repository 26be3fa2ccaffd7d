#include <fmt/core.h>
#include <prof/formats/html.hpp>
#include <prof/names.hpp>

#include <algorithm>
#include <cmath>

#include "base/percent.hpp"
#include "input.hpp"
#include "output.hpp"
#include "report/filter_options.hpp"
#include "report/json.hpp"
#include "report/text.hpp"
#include "subcommands.hpp"
#include "terminal.hpp"

namespace prof::cli {
namespace {

constexpr int regression_status = 3;
// A function must grow by this share of the whole to fail a build; else any rare one could.
constexpr double least_regression_percent = 1;

struct Side {
    std::string path;
    Summary summary;
};

std::string format_change(const Change& change) {
    if (change.percent) return fmt::format("{:+.1f}%", *change.percent);
    return change.after.period != 0 ? "new" : "";
}

const Change& shown_change(const Comparison::Entry& entry, bool totals) {
    return totals ? entry.total : entry.self;
}

std::uint64_t size_of(const Change& change) {
    return std::max(change.before.period, change.after.period) -
           std::min(change.before.period, change.after.period);
}

std::vector<std::string> find_regressions(const Summary& before, std::span<const Comparison> comparisons,
                                          bool totals, double most_percent) {
    const auto exceeds = [&](const Change& change) {
        return !change.within_noise && change.after.period > change.before.period &&
               change.percent.value_or(INFINITY) > most_percent;
    };
    std::vector<std::string> found;
    for (const Comparison& comparison : comparisons) {
        const std::string& event = before.profile.events[comparison.before_event].name;
        if (exceeds(comparison.whole))
            found.push_back(fmt::format("{} in all: {}", event, format_change(comparison.whole)));
        const std::uint64_t least =
            base::least_part(least_regression_percent, comparison.whole.before.period);
        for (const Comparison::Entry& entry : comparison.functions) {
            const Change& change = shown_change(entry, totals);
            if (!exceeds(change) || size_of(change) < least) continue;
            found.push_back(fmt::format("{} in {}: {}", event, printable(entry.name), format_change(change)));
        }
    }
    return found;
}

void warn_if_undecided(std::span<const Comparison> comparisons, double most_percent,
                       std::vector<Warning>& warnings) {
    for (const Comparison& comparison : comparisons) {
        if (comparison.whole.percent.value_or(0) <= most_percent) continue;
        warnings.push_back({Warning::Kind::few_samples,
                            fmt::format("A change of {} is above the limit, but passes as sampling noise.",
                                        format_change(comparison.whole)),
                            "Record for longer, or at a higher rate (-F), to tell."});
    }
}

void order_and_limit(Comparison& comparison, bool totals, double least_percent) {
    const std::uint64_t least = base::least_part(
        least_percent, std::max(comparison.whole.before.period, comparison.whole.after.period));
    std::erase_if(comparison.functions, [&](const Comparison::Entry& entry) {
        const Change& change = shown_change(entry, totals);
        return std::max(change.before.period, change.after.period) < least;
    });
    std::stable_sort(comparison.functions.begin(), comparison.functions.end(),
                     [&](const auto& left, const auto& right) {
                         return size_of(shown_change(left, totals)) > size_of(shown_change(right, totals));
                     });
}

std::vector<Warning> comparison_warnings(const Side& before, const Side& after,
                                         std::span<const Comparison> comparisons) {
    std::vector<Warning> all;
    for (const Side* side : {&before, &after}) {
        for (Warning& warning : warnings(side->summary)) {
            warning.cause = side->path + ": " + warning.cause;
            all.push_back(std::move(warning));
        }
        for (std::uint32_t row = 0; row < side->summary.events.size(); ++row) {
            const auto compares = [&](const Comparison& comparison) {
                return EventId{row} == (side == &before ? comparison.before_event : comparison.after_event);
            };
            if (side->summary.events[EventId{row}].cost.samples == 0) continue;
            if (std::any_of(comparisons.begin(), comparisons.end(), compares)) continue;
            all.push_back(
                {Warning::Kind::note, fmt::format("Only {} has the event {}, which is left out.", side->path,
                                                  side->summary.profile.events[EventId{row}].name)});
        }
    }
    for (const Comparison& comparison : comparisons) {
        const std::string& first = before.summary.profile.events[comparison.before_event].name;
        const std::string& second = after.summary.profile.events[comparison.after_event].name;
        if (first == second) continue;
        all.push_back({Warning::Kind::note,
                       fmt::format("{} is compared with {}, which may count other code.", first, second),
                       "Record both with the same event and privileges."});
    }
    return all;
}

void write_comparison(std::ostream& out, const SampledEvent& event, const Comparison& comparison, bool totals,
                      const TextStyle& style) {
    const Change& whole = comparison.whole;
    write_fact(out, "Event", event.name, style);
    write_fact(out, "In all",
               fmt::format("{} before, {} after: {}{}", format_period(whole.before.period, event),
                           format_period(whole.after.period, event),
                           size_of(whole) == 0 ? "no change" : format_change(whole),
                           whole.within_noise && size_of(whole) != 0 ? ", within sampling noise" : ""),
               style);
    // One unit for the whole table, so that columns compare at a glance.
    const auto amount = [&](std::uint64_t period) {
        return event.unit == "ns" ? fmt::format("{:.1f} ms", static_cast<double>(period) / 1e6)
                                  : format_count(period);
    };
    std::vector<TextColumn> columns{{"Before"},
                                    {"After"},
                                    {"Difference"},
                                    {"Change"},
                                    {"", TextColumn::Kind::label},
                                    {totals ? "Symbol, with its callees" : "Symbol", TextColumn::Kind::name}};
    std::vector<const Comparison::Entry*> entries;
    std::vector<std::string> names;
    for (const Comparison::Entry& entry : comparison.functions) {
        const Change& change = shown_change(entry, totals);
        if (change.before.samples == 0 && change.after.samples == 0) continue;
        const bool grew = change.after.period >= change.before.period;
        columns[0].cells.push_back(amount(change.before.period));
        columns[1].cells.push_back(amount(change.after.period));
        columns[2].cells.push_back((grew ? "+" : "-") + amount(size_of(change)));
        columns[3].cells.push_back(format_change(change));
        columns[3].inks.push_back(change.within_noise ? Ink::faint : grew ? Ink::red : Ink::green);
        columns[4].cells.emplace_back(change.within_noise ? "~noise" : "");
        entries.push_back(&entry);
        names.push_back(entry.name);
    }
    if (entries.empty()) return;
    if (!style.full_names) names = fold_templates(names);
    for (std::size_t at = 0; at < entries.size(); ++at) {
        columns[5].cells.push_back(printable(entries[at]->is_template ? names[at] : entries[at]->name));
    }
    out << "#\n";
    write_table(out, std::move(columns), style);
}

void write_text_diff(std::ostream& out, const Side& before, const Side& after,
                     std::span<const Comparison> comparisons, bool totals, std::span<const Warning> warnings,
                     const TextStyle& style) {
    for (const Side* side : {&before, &after}) {
        const std::string command = short_command(side->summary.profile.origin, style);
        write_fact(out, side == &before ? "Before" : "After",
                   side->path + (command.empty() ? "" : ": ") + command, style);
        write_fact(out, "Lost", describe_losses(side->summary.profile), style);
    }
    for (const Warning& warning : warnings)
        write_fact(out, "Warning", warning.cause + " " + warning.remedy, style);
    for (const Comparison& comparison : comparisons) {
        if (comparisons.size() > 1) out << '\n';
        write_comparison(out, before.summary.profile.events[comparison.before_event], comparison, totals,
                         style);
    }
}

int run_diff(const Arguments& arguments) {
    std::vector<std::string> inputs = arguments.operands();
    if (inputs.size() != 2) throw UsageError("give two recordings: the one before and the one after");
    if (inputs[0] == "-" && inputs[1] == "-") throw UsageError("standard input can be read only once");
    const Format format = parse_format(arguments);
    if (format != Format::text && format != Format::json && format != Format::html) {
        throw UsageError(
            "the name given to -o implies a format that diff lacks; it writes text, json and html");
    }
    const std::string path = output_path(arguments, inputs);
    const bool totals = arguments.has("children");
    const auto most_percent = arguments.real("fail-above", 0, 1e9);
    const double least_percent = arguments.real("percent-limit", 0, 100).value_or(0);
    const SummaryOptions options{.filter = parse_filter(arguments)};
    const ImportOptions import = import_options(arguments, format == Format::html);
    const auto read = [&](const std::string& input) {
        Side side{input, summarize_inputs({&input, 1}, options, import)};
        check_recorded(side.summary);
        return side;
    };
    const Side before = read(inputs[0]);
    const Side after = read(inputs[1]);

    std::vector<Comparison> comparisons = compare(before.summary, after.summary);
    std::vector<Warning> warnings = comparison_warnings(before, after, comparisons);
    std::vector<std::string> regressions;
    if (most_percent) regressions = find_regressions(before.summary, comparisons, totals, *most_percent);
    if (most_percent && regressions.empty()) warn_if_undecided(comparisons, *most_percent, warnings);
    for (Comparison& comparison : comparisons) order_and_limit(comparison, totals, least_percent);

    Output output(path, format == Format::text ? Output::Mode::paged : Output::Mode::replace);
    if (format == Format::json) {
        write_json_diff(output.stream(), before.summary, after.summary, comparisons, regressions);
    } else if (format == Format::html) {
        formats::write_html_diff(output.stream(), before.summary, after.summary, comparisons,
                                 {inputs, Inlines::show, arguments.has("full-names"), warnings, totals});
    } else {
        const bool to_file = !path.empty() && path != "-";
        write_text_diff(output.stream(), before, after, comparisons, totals,
                        std::span(warnings).first(to_file ? warnings.size() : 0),
                        TextStyle(output, arguments.has("full-names")));
    }
    output.close();
    if (!arguments.has("quiet")) print_warnings(warnings);
    if (regressions.empty()) return 0;
    std::string message = fmt::format("cost grew by more than {}%:", most_percent.value_or(0));
    for (const std::string& regression : regressions) message += "\n" + regression;
    notify(message);
    return regression_status;
}

}  // namespace

Subcommand diff_subcommand() {
    return {
        .name = "diff",
        .summary = "Compare the cost of each function in two recordings",
        .operands = "BEFORE AFTER",
        .description =
            "Compares absolute cost, not shares, so halved work shows as -50%. Functions are matched by "
            "name, also across rebuilt binaries. A change under three standard errors of the sampling is "
            "marked as noise.",
        .options = with_filter_options({
            {"fail-above", 0, "PERCENT",
             "Exit with 3 if the whole, or a function, grew by more than this and by more than noise. "
             "A function must also have grown by 1% of the whole."},
            {"output", 'o', "FILE", "Write here. Without --format, the name's ending chooses the format."},
            {"format", 0, "text|json|html", "What to write. Default: text."},
            {"children", 0, "", "Compare total cost, which includes callees, instead of self cost."},
            {"percent-limit", 0, "PERCENT", "Leave out functions with a smaller share on both sides."},
            {"full-names", 0, "", "Neither fold template arguments nor cut names to fit."},
            symfs_option,
            {"quiet", 'q', "", "Print no warnings."},
        }),
        .examples = {{"prof diff prof.data.old prof.data", "What changed between the last two recordings."},
                     {"prof diff --fail-above 10 main.data branch.data",
                      "Fail a CI job on a regression of over 10%."},
                     {"prof diff -o diff.html before.data after.data",
                      "A page with a differential flame graph."}},
        .run = run_diff,
    };
}

}  // namespace prof::cli
