#include "annotation.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <prof/symbolize.hpp>

#include "input.hpp"

namespace prof::cli {

std::vector<Option> with_code_options(std::vector<Option> own) {
    own.insert(
        own.end(),
        {
            {"source-dir", 0, "DIR",
             "Look for source files here first, under any tail of their recorded paths. Repeatable."},
            {"prefix-map", 0, "OLD=NEW",
             "Look for the source files of the recorded folder OLD in NEW. Repeatable."},
            {"user-lines", 0, "",
             "Annotate code inlined from system headers at the line of yours that calls it."},
            {"library-dir", 0, "DIR",
             "Like --user-lines, with this folder counted as a system one. Repeatable."},
            {"disassembler-style", 'M', "att|intel", "The syntax of annotated x86-64 code. Default: att."},
        });
    return own;
}

AnnotateOptions parse_code_options(const Arguments& arguments) {
    arguments.exclusive({"no-inline", "user-lines"});
    arguments.exclusive({"no-inline", "library-dir"});
    AnnotateOptions options{.library_folders = arguments.all("library-dir"),
                            .source_folders = arguments.all("source-dir")};
    if (arguments.choice("disassembler-style") == "intel") options.syntax = AssemblySyntax::intel;
    if (arguments.has("user-lines") || arguments.has("library-dir")) options.charge_to = ChargeTo::user_line;
    if (arguments.has("no-inline")) options.charge_to = ChargeTo::function_line;
    for (const std::string& folder : options.source_folders) {
        struct stat status {};
        if (stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode))
            throw UsageError(fmt::format("--source-dir takes a folder, and '{}' is none", folder));
    }
    for (const std::string& map : arguments.all("prefix-map")) {
        const std::size_t equals = map.find('=');
        if (equals == std::string::npos || equals + 1 == map.size())
            throw UsageError(fmt::format("--prefix-map takes OLD=NEW, not '{}'", map));
        options.prefix_maps.emplace_back(map.substr(0, equals), map.substr(equals + 1));
    }
    if (const auto root = arguments.text(symfs_option.name)) options.prefix_maps.emplace_back("/", *root);
    return options;
}

Annotation annotate_with_code(Summary& summary, std::span<const FunctionId> functions,
                              const AnnotateOptions& options, const Arguments& arguments) {
    complete_code(summary.profile, functions, import_options(arguments, true).search);
    return annotate(summary, functions, options);
}

Annotation annotate_for_report(Summary& summary, const Arguments& arguments) {
    constexpr std::size_t most_functions = 100;
    constexpr double least_share = 0.001;
    if (arguments.has(no_code_option.name)) return {};
    std::vector<FunctionId> hot;
    for (const SampledFunction& sampled : sampled_functions(summary)) {
        const bool has_bounds = summary.profile.functions[sampled.function].kind != FunctionKind::unknown;
        if (has_bounds && sampled.share >= least_share && hot.size() < most_functions)
            hot.push_back(sampled.function);
    }
    return annotate_with_code(summary, hot, parse_code_options(arguments), arguments);
}

}  // namespace prof::cli
