#include "report/json.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace prof::cli {
namespace {

using Json = nlohmann::ordered_json;

void write(std::ostream& out, const Json& json) {
    out << json.dump(-1, ' ', true, Json::error_handler_t::replace) << '\n';
}

void add_quality(Json& json, const Summary& summary, std::span<const Warning> warnings) {
    constexpr const char* kinds[] = {"incomplete",      "loss", "few_samples", "truncated_stacks",
                                     "missing_symbols", "note"};
    const Profile& profile = summary.profile;
    const Losses& losses = profile.losses;
    json["complete"] = profile.complete;
    json["lost"] = losses.lost_samples();
    json["losses"] = {{"kernel", losses.kernel},
                      {"dropped", losses.dropped},
                      {"shortened", losses.shortened},
                      {"throttled", losses.throttled}};
    json["notes"] = profile.notes;
    Json& list = json["warnings"] = Json::array();
    for (const Warning& warning : warnings) {
        list.push_back({{"kind", kinds[static_cast<std::size_t>(warning.kind)]},
                        {"cause", warning.cause},
                        {"remedy", warning.remedy}});
    }
    json["command"] = profile.origin.command;
    json["duration_ns"] = summary.duration;
}

Json stack_quality(const EventSummary& event) {
    constexpr const char* names[] = {
        "whole",          "not_recorded",  "unverified",      "dump_too_small",     "no_unwind_info",
        "missing_binary", "bad_frame",     "alternate_stack", "frame_pointer_lost", "depth_limit",
        "overload",       "no_user_stack", "damaged"};
    static_assert(std::size(names) == stack_end_count);
    Json json;
    Json reasons = Json::object();
    std::uint64_t truncated = 0;
    for (std::size_t end = 0; end < stack_end_count; ++end) {
        const std::uint64_t samples = event.stack_ends[end];
        if (!is_truncated(static_cast<StackEnd>(end))) {
            json[names[end]] = samples;
        } else if (samples != 0) {
            reasons[names[end]] = samples;
            truncated += samples;
        }
    }
    json["truncated"] = truncated;
    json["truncated_by"] = std::move(reasons);
    return json;
}

void add_cost(Json& json, const std::string& prefix, const Cost& cost) {
    json[prefix + "samples"] = cost.samples;
    json[prefix + "period"] = cost.period;
}

Json cell_value(SortKey key, const std::string& text) {
    if (key == SortKey::latency || key == SortKey::branch_cycles)
        return base::parse_number<std::uint64_t>(text).value_or(0);
    if (key == SortKey::pid || key == SortKey::tid || key == SortKey::cpu)
        return base::parse_number<int>(text).value_or(-1);
    return text;
}

Json rows_of(const Section& section, std::span<const SortKey> keys) {
    Json rows = Json::array();
    for (const Row& row : section.rows) {
        Json& json = rows.emplace_back();
        for (std::size_t at = 0; at < keys.size(); ++at) {
            json[std::string(sort_key_name(keys[at]))] = cell_value(keys[at], row.cells[at].text);
        }
        add_cost(json, "", row.self);
        add_cost(json, "total_", row.total);
    }
    return rows;
}

class CallWriter {
public:
    explicit CallWriter(const Profile& profile) : profile_(profile), names_(profile) {}

    // Flat, since a tree can be deeper than JSON readers nest.
    Json tree(const Section& section) const {
        Json nodes = Json::array();
        for (const CallNode& node : section.tree) {
            Json& json = nodes.emplace_back(function(node.function, node.self));
            add_cost(json, "total_", node.total);
            json["depth"] = node.depth;
            json["inlined"] = node.function != truncated_callers &&
                              profile_.functions[node.function].kind == FunctionKind::inlined;
            json["recursive"] = node.recursive;
        }
        return nodes;
    }

    Json functions(const Section& section) const {
        Json list = Json::array();
        for (const Neighbourhood& around : section.functions) {
            Json& json = list.emplace_back(function(around.function.function, around.function.self));
            add_cost(json, "total_", around.function.total);
            json["callers"] = Json::array();
            json["callees"] = Json::array();
            for (const auto& call : around.callers)
                json["callers"].push_back(function(call.caller, call.cost));
            for (const auto& call : around.callees)
                json["callees"].push_back(function(call.callee, call.cost));
        }
        return list;
    }

private:
    Json function(FunctionId id, const Cost& cost) const {
        Json json;
        json["symbol"] = names_[id];
        json["dso"] = id == truncated_callers ? "" : profile_.modules[profile_.functions[id].module].name;
        add_cost(json, "", cost);
        return json;
    }

    const Profile& profile_;
    FunctionNames names_;
};

void add_change(Json& json, const std::string& prefix, const Change& change) {
    json[prefix + "before"] = change.before.period;
    json[prefix + "after"] = change.after.period;
    json[prefix + "before_samples"] = change.before.samples;
    json[prefix + "after_samples"] = change.after.samples;
    json[prefix + "change_percent"] = change.percent ? Json(*change.percent) : Json();
    json[prefix + "within_noise"] = change.within_noise;
}

}  // namespace

void write_json_report(std::ostream& out, const Summary& summary, std::span<const Section> sections,
                       const ReportRequest& request, std::span<const Warning> warnings) {
    Json report;
    add_quality(report, summary, warnings);
    Json& events = report["events"] = Json::array();
    for (const Section& section : sections) {
        const EventSummary& totals = summary.events[section.event];
        Json& event = events.emplace_back();
        event["name"] = summary.profile.events[section.event].name;
        event["unit"] = summary.profile.events[section.event].unit;
        add_cost(event, "", totals.cost);
        add_cost(event, "unfiltered_", totals.unfiltered);
        event["stacks"] = stack_quality(totals);
        event["rows"] = rows_of(section, request.keys);
        if (request.function) event["functions"] = CallWriter(summary.profile).functions(section);
        if (request.tree_side) event["tree"] = CallWriter(summary.profile).tree(section);
    }
    write(out, report);
}

void write_json_diff(std::ostream& out, const Summary& before, const Summary& after,
                     std::span<const Comparison> comparisons, std::span<const std::string> regressions) {
    Json diff;
    add_quality(diff["before"], before, warnings(before));
    add_quality(diff["after"], after, warnings(after));
    Json& failures = diff["regressions"] = Json::array();
    for (const std::string& regression : regressions) failures.push_back(regression);
    Json& events = diff["events"] = Json::array();
    for (const Comparison& comparison : comparisons) {
        Json& event = events.emplace_back();
        event["name"] = before.profile.events[comparison.before_event].name;
        event["unit"] = before.profile.events[comparison.before_event].unit;
        add_change(event, "", comparison.whole);
        Json& rows = event["rows"] = Json::array();
        for (const Comparison::Entry& entry : comparison.functions) {
            Json& row = rows.emplace_back();
            row["symbol"] = entry.name;
            add_change(row, "", entry.self);
            add_change(row, "total_", entry.total);
        }
    }
    write(out, diff);
}

}  // namespace prof::cli
