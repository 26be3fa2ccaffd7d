#include "report/findings.hpp"

#include <fmt/core.h>
#include <prof/error.hpp>

#include <algorithm>
#include <set>

#include "base/percent.hpp"
#include "base/text.hpp"

namespace prof::cli {
namespace {

constexpr double default_tree_limit = 0.5;
// Each depth of the callees' side costs a pass over the stacks, which deep recursion would make quadratic.
constexpr std::uint32_t default_callee_frames = 128;

std::vector<Neighbourhood> neighbourhoods(const Summary& summary, EventId event, const ReportRequest& request,
                                          std::string_view name) {
    const CallGraph graph = call_graph(summary, event, request.inlines);
    const std::uint64_t least =
        base::least_part(request.percent_limit.value_or(0), summary.events[event].unfiltered.period);
    std::vector<Neighbourhood> found;
    for (const CallGraph::Node& node : graph.nodes) {
        if (node.function == truncated_callers || !is_named(summary.profile.functions[node.function], name))
            continue;
        Neighbourhood around{node};
        for (const CallGraph::Call& call : graph.calls) {
            if (call.cost.period < least) break;
            if (call.callee == node.function) around.callers.push_back(call);
            if (call.caller == node.function) around.callees.push_back(call);
        }
        found.push_back(std::move(around));
    }
    return found;
}

[[noreturn]] void refuse_function(const Profile& profile, std::string_view name) {
    constexpr std::size_t most_suggestions = 8;
    const std::string part = base::lower_case(name);
    std::set<std::string> similar;
    for (const Function& function : profile.functions) {
        const std::string folded = fold_templates({&function.name, 1}).front();
        if (base::lower_case(folded).find(part) != std::string::npos && folded != name)
            similar.insert(folded);
        if (similar.size() == most_suggestions) break;
    }
    std::string remedy =
        similar.empty() ? "See the names with 'prof report --sort inline'." : "Similar names:";
    for (const std::string& candidate : similar) remedy += "\n  " + candidate;
    throw Error(ErrorCode::not_found, fmt::format("no sampled stack holds a function named '{}'", name),
                remedy);
}

void add_tree(const Summary& summary, const ReportRequest& request, CallTreeOptions::Side side,
              Section& section) {
    section.tree_percent_limit = request.percent_limit.value_or(default_tree_limit);
    section.tree_most_depth =
        request.most_frames.value_or(side == CallTreeOptions::Side::callees ? default_callee_frames
                                                                            : UINT32_MAX) -
        1;
    CallTreeOptions options{.side = side,
                            .inlines = request.inlines,
                            .fold_recursion = true,
                            .least_period = base::least_part(section.tree_percent_limit,
                                                             summary.events[section.event].unfiltered.period),
                            .most_depth = section.tree_most_depth};
    if (!request.function) section.tree = call_tree(summary, section.event, options);
    for (const Neighbourhood& around : section.functions) {
        if (around.function.total.period < options.least_period) continue;
        options.start = around.function.function;
        const std::vector<CallNode> nodes = call_tree(summary, section.event, options);
        section.tree.insert(section.tree.end(), nodes.begin(), nodes.end());
    }
}

}  // namespace

std::vector<Section> find_sections(const Summary& summary, const ReportRequest& request) {
    std::vector<Section> sections;
    const std::string_view function = request.function ? base::trim(*request.function) : "";
    for (std::uint32_t row = 0; row < summary.events.size(); ++row) {
        Section section{EventId{row}};
        if (!summary.events[section.event].selected) continue;
        if (request.has_table()) {
            section.rows = tabulate(summary, section.event, request.keys,
                                    {request.children.value_or(false), request.percent_limit.value_or(0)});
        }
        if (request.function) section.functions = neighbourhoods(summary, section.event, request, function);
        if (request.tree_side) add_tree(summary, request, *request.tree_side, section);
        sections.push_back(std::move(section));
    }
    const auto lacks_function = [](const Section& section) { return section.functions.empty(); };
    if (request.function && std::all_of(sections.begin(), sections.end(), lacks_function)) {
        refuse_function(summary.profile, function);
    }
    return sections;
}

std::vector<Warning> report_warnings(const Summary& summary) {
    std::vector<Warning> all = warnings(summary);
    const auto lacks_cpu = [&](const SampleSum& sum) { return summary.details[sum.detail].cpu < 0; };
    if (std::count(summary.keys.begin(), summary.keys.end(), SortKey::cpu) != 0 &&
        std::any_of(summary.sums.begin(), summary.sums.end(), lacks_cpu)) {
        all.push_back({Warning::Kind::note, "CPU -1 stands for samples whose CPU was not recorded.",
                       "Record with prof, or with perf record --sample-cpu."});
    }
    const auto is_line_key = [](SortKey key) { return key == SortKey::srcfile || key == SortKey::srcline; };
    if (std::none_of(summary.keys.begin(), summary.keys.end(), is_line_key)) return all;
    const Profile& profile = summary.profile;
    std::uint64_t samples = 0;
    std::uint64_t without_lines = 0;
    for (const SampleSum& sum : summary.sums) {
        const Location& location = profile.locations[profile.stacks[sum.stack].location];
        samples += sum.cost.samples;
        if (location.frame == none<FrameId> && profile.modules[location.module].kind == ModuleKind::user) {
            without_lines += sum.cost.samples;
        }
    }
    if (const double share = base::percent(without_lines, samples); share >= 1) {
        all.push_back(
            {Warning::Kind::missing_symbols,
             fmt::format("Source lines are missing in {:.1f}% of samples.", share),
             "Build with -g or install debug symbols; --sort dso,srcfile shows for which binaries."});
    }
    return all;
}

}  // namespace prof::cli
