#include "report/request.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/text.hpp"

namespace prof::cli {
namespace {

using Side = CallTreeOptions::Side;

constexpr std::string_view format_names[] = {"text", "json",  "csv",     "folded",
                                             "html", "pprof", "firefox", "dot"};

std::string_view name_of(Format format) {
    return format_names[static_cast<std::size_t>(format)];
}

Format format_for(const std::string& path) {
    constexpr std::pair<std::string_view, Format> endings[] = {{".firefox.json", Format::firefox},
                                                               {".json.gz", Format::firefox},
                                                               {".firefox", Format::firefox},
                                                               {".json", Format::json},
                                                               {".csv", Format::csv},
                                                               {".folded", Format::folded},
                                                               {".collapsed", Format::folded},
                                                               {".html", Format::html},
                                                               {".htm", Format::html},
                                                               {".pb.gz", Format::pprof},
                                                               {".pb", Format::pprof},
                                                               {".pprof", Format::pprof},
                                                               {".pprof.gz", Format::pprof},
                                                               {".dot", Format::dot},
                                                               {".gv", Format::dot}};
    const std::string name = base::lower_case(path);
    for (const auto& [ending, format] : endings) {
        if (name.ends_with(ending)) return format;
    }
    for (const std::string_view ending : {".gz", ".svg", ".png", ".pdf"}) {
        if (!name.ends_with(ending)) continue;
        throw UsageError(fmt::format(
            "no format goes by the ending of '{}'; give --format, or use .html for pictures", path));
    }
    return Format::text;
}

bool is_branch_key(SortKey key) {
    return key >= SortKey::dso_from;
}

SortKey parse_key(const std::string& word) {
    constexpr std::pair<std::string_view, SortKey> synonyms[] = {
        {"sym", SortKey::symbol},           {"sym_from", SortKey::symbol_from},
        {"sym_to", SortKey::symbol_to},     {"symbol_daddr", SortKey::data_address},
        {"local_weight", SortKey::latency}, {"weight", SortKey::latency}};
    const std::string name = base::lower_case(word);
    for (const auto& [synonym, key] : synonyms) {
        if (name == synonym) return key;
    }
    std::string known;
    for (std::size_t number = 0; number < sort_key_count; ++number) {
        const auto key = static_cast<SortKey>(number);
        if (name == sort_key_name(key)) return key;
        known.append(known.empty() ? "" : ", ").append(sort_key_name(key));
    }
    throw UsageError(fmt::format("there is no sort key '{}'; the keys are {}", word, known));
}

std::vector<SortKey> parse_keys(const Arguments& arguments) {
    arguments.exclusive({"branch-stack", "mem-mode"});
    std::vector<SortKey> keys;
    for (const std::string& word : arguments.list("sort")) {
        const SortKey key = parse_key(word);
        if (std::find(keys.begin(), keys.end(), key) == keys.end()) keys.push_back(key);
    }
    if (arguments.has("branch-stack") && !keys.empty() &&
        std::none_of(keys.begin(), keys.end(), is_branch_key)) {
        throw UsageError(
            "with -b (--branch-stack), --sort needs a branch key such as symbol_from or mispredict");
    }
    if (!keys.empty()) return keys;
    if (arguments.has("branch-stack"))
        return {SortKey::comm, SortKey::dso_from, SortKey::symbol_from, SortKey::symbol_to};
    if (arguments.has("mem-mode"))
        return {SortKey::memory_level, SortKey::tlb, SortKey::dso, SortKey::symbol};
    return {SortKey::comm, SortKey::dso, SortKey::symbol};
}

// perf's "-g graph,0.5,caller" and its shorter forms.
void parse_call_graph(const Arguments& arguments, ReportRequest& request) {
    const auto value = arguments.text("call-graph");
    if (!value && !arguments.has("inverted")) return;
    request.tree_side =
        request.children == false && !arguments.has("inverted") ? Side::callees : Side::callers;
    const std::string words = base::lower_case(value.value_or(""));
    for (const std::string_view word : base::split(words, ',')) {
        const auto limit = base::parse_number<double>(word);
        if (word == "caller" || word == "callers") {
            request.tree_side = Side::callers;
        } else if (word == "callee" || word == "callees") {
            request.tree_side = Side::callees;
        } else if (word == "none") {
            request.tree_side.reset();
            return;
        } else if (limit && *limit >= 0 && *limit <= 100 && !request.percent_limit) {
            request.percent_limit = limit;
        } else if (word != "graph" && word != "function" && word != "percent") {
            throw UsageError(fmt::format(
                "-g (--call-graph) takes caller, callee, none and one percent limit, not '{}'{}", word,
                word == "folded"                                     ? "; use --format folded"
                : word.find('.') != std::string_view::npos && !limit ? "; name an input with -i"
                                                                     : ""));
        }
    }
}

void check_combination(const ReportRequest& request) {
    const Format format = request.format;
    const auto refuse = [&](std::string_view option) {
        throw UsageError(fmt::format("{} does not apply to the {} format", option, name_of(format)));
    };
    if (request.most_frames && !request.tree_side)
        throw UsageError("--max-stack limits a call tree, and needs -g");
    if (format == Format::text || format == Format::json) return;
    if (request.counts_branches() && format != Format::csv) refuse("counting branches");
    if (request.function) refuse("--function");
    if (request.most_frames) refuse("--max-stack");
    if (request.tree_side && format == Format::csv) refuse("-g (--call-graph)");
    if (request.percent_limit.value_or(0) > 0 && format != Format::csv && format != Format::dot)
        refuse("--percent-limit");
}

}  // namespace

Format parse_format(const Arguments& arguments) {
    const auto name = arguments.choice("format");
    if (!name) return format_for(arguments.text("output").value_or(""));
    return static_cast<Format>(std::find(std::begin(format_names), std::end(format_names), *name) -
                               format_names);
}

std::string output_path(const Arguments& arguments, std::span<const std::string> inputs) {
    std::string path = arguments.text("output").value_or("");
    struct stat output {};
    if (path == "-" || stat(path.c_str(), &output) != 0 || !S_ISREG(output.st_mode)) return path;
    for (const std::string& name : inputs) {
        struct stat input {};
        if ((name == "-" ? fstat(0, &input) : stat(name.c_str(), &input)) != 0) continue;
        if (input.st_dev == output.st_dev && input.st_ino == output.st_ino) {
            throw UsageError(
                fmt::format("the output '{}' would overwrite an input; choose another name", path));
        }
    }
    return path;
}

ReportRequest::ReportRequest(const Arguments& arguments)
    : format(parse_format(arguments)),
      keys(parse_keys(arguments)),
      default_keys(!arguments.has("sort")),
      children(arguments.toggle("children", "no-children")),
      percent_limit(arguments.real("percent-limit", 0, 100)),
      relative(arguments.choice("percentage") == "relative"),
      inlines(arguments.toggle("inline", "no-inline").value_or(true) ? Inlines::show : Inlines::hide),
      full_names(arguments.has("full-names")),
      most_frames(arguments.integer("max-stack", 1, INT32_MAX)),
      function(arguments.text("function")) {
    parse_call_graph(arguments, *this);
    check_combination(*this);
}

bool ReportRequest::counts_branches() const {
    return std::any_of(keys.begin(), keys.end(), is_branch_key);
}

bool ReportRequest::needs_lines() const {
    if (format == Format::pprof || format == Format::firefox || format == Format::html) return true;
    const bool shows_stacks = format == Format::folded || format == Format::dot || tree_side || function;
    return (shows_stacks && inlines == Inlines::show) ||
           std::any_of(keys.begin(), keys.end(), [](SortKey key) {
               return key == SortKey::inlined || key == SortKey::srcfile || key == SortKey::srcline ||
                      key == SortKey::srcline_from || key == SortKey::srcline_to;
           });
}

}  // namespace prof::cli
