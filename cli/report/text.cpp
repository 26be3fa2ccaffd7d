#include "report/text.hpp"

#include <fmt/core.h>
#include <prof/names.hpp>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "report/shares.hpp"
#include "report/tree_text.hpp"
#include "terminal.hpp"

namespace prof::cli {
namespace {

using Kind = TextColumn::Kind;

void append_part(std::string& list, std::string_view part) {
    if (!part.empty()) list.append(list.empty() ? "" : ", ").append(part);
}

std::string describe_machine(const Origin& origin) {
    std::string text = origin.hostname;
    append_part(text, origin.cpu_model);
    if (origin.cpu_count != 0)
        append_part(text, fmt::format("{} CPU{}", origin.cpu_count, origin.cpu_count == 1 ? "" : "s"));
    append_part(text, origin.architecture);
    if (!origin.kernel_release.empty()) append_part(text, "Linux " + origin.kernel_release);
    return text;
}

std::string describe_event(const SampledEvent& event) {
    if (event.frequency != 0) return fmt::format("{} at {} Hz", event.name, event.frequency);
    if (event.period <= 1) return event.name;
    return fmt::format("{}, a sample every {}", event.name, format_period(event.period, event));
}

std::string describe_stacks(const EventSummary& totals) {
    const auto ending = [&](StackEnd end) { return totals.stack_ends[static_cast<std::size_t>(end)]; };
    const std::uint64_t samples = totals.cost.samples;
    if (ending(StackEnd::not_recorded) == samples) return "no callers recorded";
    const std::uint64_t truncated =
        samples - ending(StackEnd::root) - ending(StackEnd::not_recorded) - ending(StackEnd::unverified);
    std::string text = fmt::format("{:.1f}% of stacks whole", base::percent(ending(StackEnd::root), samples));
    if (truncated != 0) append_part(text, format_count(truncated) + " truncated");
    if (ending(StackEnd::unverified) != 0)
        append_part(text, format_count(ending(StackEnd::unverified)) + " unverified");
    return text;
}

std::string describe_samples(const SampledEvent& event, const EventSummary& totals, bool branches) {
    if (totals.unfiltered.samples == 0) return "0";
    std::string text = format_count(totals.cost.samples);
    if (totals.cost != totals.unfiltered) {
        text += fmt::format(" of {} ({:.2f}%) pass the filters", format_count(totals.unfiltered.samples),
                            base::percent(totals.cost.period, totals.unfiltered.period));
    }
    if (branches || totals.cost.samples == 0) return text;
    return fmt::format("{}, worth {}{}; {}", text, format_period(totals.cost.period, event),
                       event.unit == "ns"   ? ""
                       : event.unit.empty() ? " events"
                                            : " " + event.unit,
                       describe_stacks(totals));
}

TextColumn empty_column(SortKey key) {
    constexpr std::pair<std::string_view, Kind> looks[] = {{"Command", Kind::label},
                                                           {"Pid:Command", Kind::label},
                                                           {"Tid:Command", Kind::label},
                                                           {"CPU", Kind::number},
                                                           {"Object", Kind::label},
                                                           {"Symbol", Kind::name},
                                                           {"Function, inlined or not", Kind::name},
                                                           {"Source file", Kind::path},
                                                           {"Source line", Kind::path},
                                                           {"Data address", Kind::number},
                                                           {"Cache line", Kind::number},
                                                           {"Page", Kind::number},
                                                           {"Memory level", Kind::name},
                                                           {"TLB", Kind::name},
                                                           {"Snoop", Kind::name},
                                                           {"Latency", Kind::number},
                                                           {"From object", Kind::label},
                                                           {"To object", Kind::label},
                                                           {"From symbol", Kind::name},
                                                           {"To symbol", Kind::name},
                                                           {"From line", Kind::path},
                                                           {"To line", Kind::path},
                                                           {"Mispredicted", Kind::label},
                                                           {"Cycles", Kind::number}};
    static_assert(std::size(looks) == sort_key_count);
    const auto& [heading, kind] = looks[static_cast<std::size_t>(key)];
    return {std::string(heading), kind};
}

class SectionWriter {
public:
    SectionWriter(std::ostream& out, const Summary& summary, const ReportRequest& request,
                  const TextStyle& style)
        : out_(out),
          summary_(summary),
          profile_(summary.profile),
          names_(profile_),
          request_(request),
          style_(style) {}

    void write(const Section& section) {
        const SampledEvent& event = profile_.events[section.event];
        const EventSummary& totals = summary_.events[section.event];
        const bool branches = request_.counts_branches();
        write_fact(out_, "Event", describe_event(event), style_);
        write_fact(out_, branches ? "Branches" : "Samples", describe_samples(event, totals, branches),
                   style_);
        if (totals.cost.samples == 0) return;
        if (request_.has_table())
            write_rows(section.rows, totals, request_.children.value_or(true) && !branches);
        for (const Neighbourhood& around : section.functions) write_neighbourhood(around, totals);
        if (request_.tree_side) write_tree(out_, summary_, names_, section, request_, style_);
    }

private:
    // "1234:name", by the name that the process or thread had last.
    void add_thread_names(std::vector<std::string>& cells, SortKey key) const {
        std::unordered_map<std::string, std::string_view> names;
        for (const Thread& thread : profile_.threads) {
            if (key == SortKey::pid) names.try_emplace(std::to_string(thread.pid), thread.name);
            if (key == SortKey::tid || thread.tid == thread.pid)
                names[std::to_string(thread.tid)] = thread.name;
        }
        for (std::string& cell : cells) cell += ":" + printable(names[cell]);
    }

    TextColumn key_column(std::span<const Row* const> rows, std::size_t at) const {
        const SortKey key = request_.keys[at];
        TextColumn column = empty_column(key);
        if (rows.front()->cells[at].function != none<FunctionId>) {
            std::vector<FunctionId> functions;
            functions.reserve(rows.size());
            for (const Row* row : rows) functions.push_back(row->cells[at].function);
            column.cells = display_names(profile_, names_, functions, style_);
            return column;
        }
        for (const Row* row : rows) column.cells.push_back(printable(row->cells[at].text));
        if (key != SortKey::pid && key != SortKey::tid) return column;
        if (std::find(request_.keys.begin(), request_.keys.end(), SortKey::comm) == request_.keys.end()) {
            add_thread_names(column.cells, key);
            return column;
        }
        return {key == SortKey::pid ? "Pid" : "Tid", Kind::number, std::move(column.cells)};
    }

    // Rows that read the same hold different functions of one name: says where each of those is.
    void tell_namesakes_apart(std::span<const Row* const> rows, std::span<TextColumn> columns) const {
        std::unordered_map<std::string, std::vector<std::size_t>> alike;
        for (std::size_t row = 0; row < rows.size(); ++row) {
            std::string text;
            for (const TextColumn& column : columns) text.append(column.cells[row]).push_back('\n');
            alike[text].push_back(row);
        }
        for (const auto& entry : alike) {
            for (std::size_t at = 0; at < columns.size() && entry.second.size() > 1; ++at) {
                std::map<std::string_view, std::map<FunctionId, std::vector<std::size_t>>> by_module;
                for (const std::size_t row : entry.second) {
                    const FunctionId id = rows[row]->cells[at].function;
                    if (id != none<FunctionId>)
                        by_module[profile_.modules[profile_.functions[id].module].name][id].push_back(row);
                }
                for (const auto& [module, functions] : by_module) {
                    for (const auto& [id, own_rows] : functions) {
                        std::string place = by_module.size() > 1 ? " in " + printable(module) : "";
                        if (functions.size() > 1) place += where(profile_.functions[id]);
                        for (const std::size_t row : own_rows) columns[at].cells[row] += place;
                    }
                }
            }
        }
    }

    std::string where(const Function& function) const {
        const std::string& build_id = profile_.modules[function.module].build_id;
        const std::string build =
            summary_.inputs > 1 && !build_id.empty() ? " of " + printable(build_id.substr(0, 8)) : "";
        return (function.kind == FunctionKind::inlined ? " (inlined)"
                                                       : fmt::format(" at {:#x}", function.address)) +
               build;
    }

    void write_rows(const std::vector<Row>& all, const EventSummary& totals, bool with_totals) {
        std::vector<const Row*> rows;
        for (const Row& row : all) {
            if (with_totals || row.self.samples != 0) rows.push_back(&row);
        }
        if (rows.empty()) {
            write_comment(out_, "No row reaches the percent limit.", style_);
            return;
        }
        std::vector<TextColumn> keys;
        for (std::size_t at = 0; at < request_.keys.size(); ++at) keys.push_back(key_column(rows, at));
        tell_namesakes_apart(rows, keys);
        const std::vector<std::string>& first = keys.front().cells;
        if (request_.default_keys && request_.keys.front() == SortKey::comm &&
            std::equal(first.begin() + 1, first.end(), first.begin())) {
            write_fact(out_, "Thread", rows.front()->cells.front().text, style_);
            keys.erase(keys.begin());
        }

        TextColumn self{"Self"}, total{"Total"}, samples{request_.counts_branches() ? "Branches" : "Samples"};
        for (const Row* row : rows) {
            add_share(self, row->self, totals);
            add_share(total, row->total, totals);
            samples.cells.push_back(format_count(row->self.samples));
        }
        std::vector<TextColumn> columns;
        if (with_totals && request_.children == true) columns.push_back(total);
        columns.push_back(std::move(self));
        if (with_totals && request_.children != true) columns.push_back(std::move(total));
        columns.push_back(std::move(samples));
        std::move(keys.begin(), keys.end(), std::back_inserter(columns));
        out_ << "#\n";
        write_table(out_, std::move(columns), style_);
    }

    void write_neighbourhood(const Neighbourhood& around, const EventSummary& totals) {
        TextColumn role{"", Kind::label}, share{"Share"}, samples{"Samples"}, module{"Object", Kind::label};
        std::vector<FunctionId> functions;
        const auto add = [&](std::string_view what, FunctionId function, const Cost& cost) {
            role.cells.emplace_back(what);
            add_share(share, cost, totals);
            samples.cells.push_back(format_count(cost.samples));
            module.cells.push_back(
                function == truncated_callers
                    ? ""
                    : printable(profile_.modules[profile_.functions[function].module].name));
            functions.push_back(function);
        };
        for (const CallGraph::Call& call : around.callers) add("caller", call.caller, call.cost);
        add("TOTAL", around.function.function, around.function.total);
        add("self", around.function.function, around.function.self);
        for (const CallGraph::Call& call : around.callees) add("callee", call.callee, call.cost);
        out_ << "#\n";
        write_table(out_,
                    {share,
                     samples,
                     role,
                     module,
                     {"Function", Kind::name, display_names(profile_, names_, functions, style_)}},
                    style_);
    }

    std::ostream& out_;
    const Summary& summary_;
    const Profile& profile_;
    FunctionNames names_;
    const ReportRequest& request_;
    const TextStyle& style_;
};

}  // namespace

void write_fact(std::ostream& out, std::string_view label, std::string_view untrusted,
                const TextStyle& style) {
    constexpr std::size_t label_width = 9;
    if (untrusted.empty()) return;
    write_comment(out, fmt::format("{:{}}{}", label, label_width, printable(untrusted)), style, label_width);
}

std::string short_command(const Origin& origin, const TextStyle& style) {
    std::string command = printable(origin.command);
    const std::size_t most = style.width * 2;
    if (!style.full_names) shorten({&command, 1}, {&most, 1});
    return command;
}

std::string describe_losses(const Profile& profile) {
    std::string text = profile.complete ? "" : "part of the input, which is incomplete";
    if (const auto lost = profile.losses.lost_samples()) append_part(text, format_count(lost) + " samples");
    if (const auto cut = profile.losses.shortened)
        append_part(text, "the ends of " + format_count(cut) + " stacks");
    if (const auto pauses = profile.losses.throttled)
        append_part(text, format_count(pauses) + " throttled periods");
    return text;
}

void write_text_report(std::ostream& out, const Summary& summary, std::span<const Section> sections,
                       const ReportRequest& request, std::span<const Warning> warnings,
                       const TextStyle& style) {
    const Origin& origin = summary.profile.origin;
    if (summary.inputs > 1) write_fact(out, "Inputs", format_count(summary.inputs) + ", merged", style);
    write_fact(out, "Command", short_command(origin, style), style);
    write_fact(out, "Machine", describe_machine(origin), style);
    if (summary.duration != 0)
        write_fact(out, "Duration", format_period(summary.duration, {.unit = "ns"}), style);
    write_fact(out, "Lost", describe_losses(summary.profile), style);
    for (const Warning& warning : warnings)
        write_fact(out, "Warning", warning.cause + " " + warning.remedy, style);
    SectionWriter writer(out, summary, request, style);
    for (const Section& section : sections) {
        if (sections.size() > 1) out << '\n';
        writer.write(section);
    }
}

}  // namespace prof::cli
