// The three interactive pages. The JSDoc types in assets/ describe the JSON that each gets.
#include <fmt/core.h>
#include <prof/error.hpp>
#include <prof/formats/html.hpp>
#include <prof/names.hpp>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <ostream>

#include "html/assets.hpp"
#include "html/facts.hpp"
#include "html/graph_layout.hpp"
#include "html/name_table.hpp"
#include "html/payload.hpp"
#include "html/sample_columns.hpp"
#include "html/section.hpp"
#include "html/shell.hpp"

namespace prof::formats {
namespace {

using namespace html;
using Json = nlohmann::json;

template <class Items, class Convert>
Json array_of(const Items& items, Convert convert) {
    Json array = Json::array();
    for (const auto& item : items) array.push_back(convert(item));
    return array;
}

Json texts(std::span<const std::string> items) {
    return array_of(items, printable);
}

Json describe(const PageSection& section) {
    const auto fact = [](const auto& pair) { return Json::array({pair.first, printable(pair.second)}); };
    return {{"facts", array_of(section.facts, fact)}, {"warnings", texts(section.warnings)}};
}

std::vector<std::string> labels_of(const NameTable& names, const HtmlOptions& options) {
    if (!options.full_names) return names.folded();
    std::vector<std::string> labels;
    for (const Name& name : names.rows) labels.push_back(name.text);
    return labels;
}

Json describe(const NameTable& names, std::span<const std::string> labels) {
    return {{"full", array_of(names.rows, [](const Name& name) { return printable(name.text); })},
            {"label", texts(labels)},
            {"module", array_of(names.rows, [](const Name& name) { return printable(name.module); })},
            {"callSites", array_of(names.rows, [](const Name& name) { return name.call_sites; })}};
}

Json describe(const SampledEvent& event) {
    return {{"name", printable(event.name)},
            {"unit", printable(event.unit)},
            {"exact", event.frequency == 0 && event.period == 1},
            {"waits", event.name == "offcpu-time"}};
}

Json describe(const GraphLayout& layout) {
    const auto box = [](const GraphLayout::Box& one) {
        return Json{{"name", index(one.name)}, {"x", one.x}, {"y", one.y}, {"width", one.width}};
    };
    const auto arrow = [](const GraphLayout::Arrow& one) {
        return Json{
            {"from", one.from}, {"to", one.to}, {"curve", one.curve}, {"x", one.label_x}, {"y", one.label_y}};
    };
    return {{"width", layout.width},
            {"height", layout.height},
            {"boxes", array_of(layout.boxes, box)},
            {"arrows", array_of(layout.arrows, arrow)},
            {"problem", layout.problem}};
}

Json describe(const Cost& cost) {
    return {{"samples", cost.samples}, {"period", cost.period}};
}

Json describe(const Change& change) {
    return {{"before", describe(change.before)},
            {"after", describe(change.after)},
            {"percent", change.percent ? Json(*change.percent) : Json()},
            {"noise", change.within_noise}};
}

Json describe(const Profile& profile, const AnnotatedFile& file, std::span<const NameId> names) {
    const std::string& path = profile.files[file.file].path;
    const auto [cause, remedy] = explain(file.state);
    const std::string warning =
        file.state == SourceState::same
            ? ""
            : fmt::format("{} {}. {}", file.found_at.empty() ? path : file.found_at, cause, remedy);
    const auto line = [](const AnnotatedFile::Line& one) {
        return Json{{"number", one.number}, {"text", one.text}, {"folded", one.folded}};
    };
    const auto heading = [&](const AnnotatedFile::FunctionTotal& total) {
        return Json{{"name", index(names[index(total.function)])}, {"line", total.line}};
    };
    return {{"path", printable(path)},
            {"warning", printable(warning)},
            {"doubtful", file.state != SourceState::unverified},
            {"lines", array_of(file.lines, line)},
            {"headings", array_of(file.functions, heading)}};
}

/// Sampled instructions are numbered throughout, as "spots", whose costs the script looks up.
Json describe(const Profile& profile, const Annotation& annotation, std::span<const NameId> names) {
    std::map<FileId, int> file_numbers{{none<FileId>, -1}};
    for (const AnnotatedFile& file : annotation.files)
        file_numbers.try_emplace(file.file, static_cast<int>(file_numbers.size()) - 1);
    int spots = 0;
    const auto instruction = [&](const AnnotatedFunction::Instruction& one) {
        return Json{{"address", fmt::format("{:x}", one.address)},
                    {"text", one.text},
                    {"target", printable(one.target)},
                    {"jumpsTo", one.jumps_to ? fmt::format("{:x}", *one.jumps_to) : ""},
                    {"isJumpTarget", one.is_jump_target},
                    {"foldedBefore", one.folded_before},
                    {"file", file_numbers.at(one.source.file)},
                    {"line", one.source.line},
                    {"owner", index(names[index(one.source.function)])},
                    {"spot", one.costs == EventCosts(one.costs.size()) ? -1 : spots++}};
    };
    const auto function = [&](const AnnotatedFunction& one) {
        const int first_spot = spots;
        return Json{{"name", index(names[index(one.function)])},
                    {"firstSpot", first_spot},
                    {"noCode", printable(one.no_code)},
                    {"foldedAfter", one.folded_after},
                    {"instructions", array_of(one.instructions, instruction)}};
    };
    const auto file = [&](const AnnotatedFile& one) { return describe(profile, one, names); };
    Json code{{"functions", array_of(annotation.functions, function)},
              {"files", array_of(annotation.files, file)}};
    code["spots"] = spots;
    return code;
}

void write_document(std::ostream& out, std::string_view title, std::string_view subtitle,
                    PageSection fallback, const Json& tables, std::string_view columns,
                    std::string_view script) {
    begin_document(out, title, subtitle, assets::views_style);
    fallback.paragraphs.emplace_back("The rest of this page needs JavaScript.");
    out << "<noscript><main>\n";
    write_section(out, fallback);
    out << "</main></noscript>\n";
    write_payload(out, tables.dump(), columns, script);
    end_document(out);
}

/// For each sampled node in turn, its samples and its period.
void encode_costs(std::string& out, const Summary& summary, EventId event, std::span<const NodeId> nodes,
                  std::span<const std::uint32_t> positions) {
    std::vector<Cost> costs(*std::max_element(positions.begin(), positions.end()) + 1);
    for (const SampleSum& sum : summary.sums) {
        if (sum.event == event) costs[positions[index(nodes[index(sum.stack)])]] += sum.cost;
    }
    std::string column;
    for (const Cost& cost : costs) {
        append_number(column, cost.samples);
        append_number(column, cost.period);
    }
    append_column(out, column);
}

std::vector<Warning> warnings_of_both(const Summary& before, const Summary& after) {
    std::vector<Warning> both;
    for (const Summary* side : {&before, &after}) {
        for (Warning& warning : warnings(*side)) {
            warning.cause.insert(0, side == &before ? "Before: " : "After: ");
            both.push_back(std::move(warning));
        }
    }
    return both;
}

}  // namespace

void write_html_report(std::ostream& out, const Summary& summary, const Annotation& annotation,
                       const HtmlOptions& options) {
    if (summary.samples.empty() && !summary.sums.empty()) {
        throw Error(ErrorCode::invalid_argument, "the HTML report needs every sample",
                    "Set SummaryOptions::keep_samples.");
    }
    const Profile& profile = summary.profile;
    NameTable names;
    const std::vector<NameId> name_ids = names.add_functions(summary);
    const std::vector<std::string> labels = labels_of(names, options);
    StackTree tree;
    const std::vector<NodeId> nodes = tree.add(summary, name_ids, options.inlines);
    const Clock clock(summary.samples);
    std::string columns;
    const std::vector<std::uint32_t> positions = tree.encode(columns);
    encode_samples(columns, summary, annotation, clock, nodes, positions);

    Json events = Json::array();
    for (std::uint32_t number = 0; number < summary.events.size(); ++number) {
        Json& event = events.emplace_back(describe(profile.events[EventId{number}]));
        event["samples"] = summary.events[EventId{number}].cost.samples;
        event["graph"] = describe(summary.events[EventId{number}].cost.samples == 0
                                      ? GraphLayout{}
                                      : lay_out_call_graph(summary, EventId{number}, tree, nodes, labels));
    }
    const auto thread = [](const Thread& one) {
        return Json{{"pid", one.pid}, {"tid", one.tid}, {"name", printable(one.name)}};
    };
    const auto binary = [](const Module& one) {
        return Json{{"name", printable(one.name)},
                    {"path", printable(one.path)},
                    {"buildId", printable(one.build_id)},
                    {"symbols", explain(one.symbols).cause}};
    };
    PageSection recording =
        describe_recording(summary, options.inputs, options.warnings ? *options.warnings : warnings(summary));
    const Json tables{{"recording", describe(recording)},
                      {"names", describe(names, labels)},
                      {"events", std::move(events)},
                      {"threads", array_of(profile.threads, thread)},
                      {"binaries", array_of(profile.modules, binary)},
                      {"tickNs", clock.tick_ns},
                      {"ticks", clock.ticks},
                      {"merged", summary.inputs > 1},
                      {"code", describe(profile, annotation, name_ids)}};
    recording.tables.push_back(hottest_functions(summary));
    write_document(out, "prof report", profile.origin.command, std::move(recording), tables, columns,
                   assets::report_script);
}

void write_html_diff(std::ostream& out, const Summary& before, const Summary& after,
                     std::span<const Comparison> comparisons, const HtmlOptions& options) {
    NameTable names;
    const auto [before_names, after_names] = names.add_matched(before.profile, after.profile);
    StackTree tree;
    const std::vector<NodeId> before_nodes = tree.add(before, before_names, options.inlines);
    const std::vector<NodeId> after_nodes = tree.add(after, after_names, options.inlines);
    std::string columns;
    const std::vector<std::uint32_t> positions = tree.encode(columns);

    std::map<std::string_view, std::uint32_t> name_numbers;
    std::uint32_t number = 0;
    for (const Name& name : names.rows) name_numbers[name.text] = number++;
    const auto entry = [&](const Comparison::Entry& one) {
        return Json{{"name", name_numbers.at(one.name)},
                    {"self", describe(one.self)},
                    {"total", describe(one.total)}};
    };
    PageSection fallback{.title = "Change"};
    Json events = Json::array();
    for (const Comparison& comparison : comparisons) {
        encode_costs(columns, before, comparison.before_event, before_nodes, positions);
        encode_costs(columns, after, comparison.after_event, after_nodes, positions);
        const SampledEvent& sampled = after.profile.events[comparison.after_event];
        Json& event = events.emplace_back(describe(sampled));
        event["whole"] = describe(comparison.whole);
        event["functions"] = array_of(comparison.functions, entry);
        fallback.facts.emplace_back(sampled.name, fmt::format("{} to {} {}", comparison.whole.before.period,
                                                              comparison.whole.after.period, sampled.unit));
    }
    const std::span<const std::string> inputs = options.inputs;
    const bool named = inputs.size() == 2;
    const std::vector<Warning> shown = options.warnings ? *options.warnings : warnings_of_both(before, after);
    const Json tables{{"before", describe(describe_recording(before, inputs.first(named ? 1 : 0), {}))},
                      {"after", describe(describe_recording(after, inputs.last(named ? 1 : 0), shown))},
                      {"totals", options.totals},
                      {"names", describe(names, labels_of(names, options))},
                      {"events", std::move(events)}};
    write_document(out, "prof diff", named ? inputs[0] + " → " + inputs[1] : "", std::move(fallback), tables,
                   columns, assets::diff_script);
}

void write_html_annotation(std::ostream& out, const Summary& summary, const Annotation& annotation) {
    const Profile& profile = summary.profile;
    NameTable names;
    const std::vector<NameId> name_ids = names.add_functions(summary);
    Json events = Json::array();
    for (std::size_t column = 0; column < annotation.events.size(); ++column) {
        Json samples = Json::array();
        Json periods = Json::array();
        for (const AnnotatedFunction& function : annotation.functions) {
            for (const AnnotatedFunction::Instruction& instruction : function.instructions) {
                if (instruction.costs == EventCosts(instruction.costs.size())) continue;
                samples.push_back(instruction.costs[column].samples);
                periods.push_back(instruction.costs[column].period);
            }
        }
        events.push_back({{"title", printable(profile.events[annotation.events[column]].name)},
                          {"whole", annotation.total[column].period},
                          {"samples", std::move(samples)},
                          {"periods", std::move(periods)}});
    }
    PageSection recording = describe_recording(summary, {}, warnings(summary));
    const Json tables{{"recording", describe(recording)},
                      {"names", describe(names, names.folded())},
                      {"events", std::move(events)},
                      {"code", describe(profile, annotation, name_ids)}};
    recording.tables.push_back(hottest_functions(summary));
    write_document(out, "prof annotate", profile.origin.command, std::move(recording), tables, {},
                   assets::annotation_script);
}

}  // namespace prof::formats
