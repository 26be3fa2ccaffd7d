#include "choose.hpp"

#include <fmt/core.h>
#include <prof/error.hpp>
#include <prof/names.hpp>

#include <algorithm>
#include <functional>
#include <set>

#include "base/text.hpp"
#include "terminal.hpp"

namespace prof::cli {
namespace {

using Match = std::function<bool(const Function&)>;

/// Ways to read what the user typed, the strictest first.
std::vector<Match> readings(const std::string& wanted) {
    const std::string lower = base::lower_case(wanted);
    const auto address =
        lower.starts_with("0x") ? base::parse_number<std::uint64_t>(lower.substr(2), 16) : std::nullopt;
    return {
        [=](const Function& function) { return is_named(function, wanted); },
        [=](const Function& function) { return address && *address - function.address < function.size; },
        [=](const Function& function) { return function.name.find(wanted) != std::string::npos; },
        [=](const Function& function) {
            return base::lower_case(function.name).find(lower) != std::string::npos;
        },
    };
}

struct Inlining {
    std::set<FunctionId> functions;
    std::set<FunctionId> hosts;
};

/// The inlined functions that match and were sampled, and the real functions that hold them.
Inlining find_inlined(const Summary& summary, const Match& match) {
    const Profile& profile = summary.profile;
    std::vector<bool> matches;
    for (const Function& function : profile.functions)
        matches.push_back(function.kind == FunctionKind::inlined && match(function));
    Inlining found;
    for (const SampleSum& sum : summary.sums) {
        const Location& location = profile.locations[profile.stacks[sum.stack].location];
        for (FrameId id = location.frame; id != none<FrameId>; id = profile.frames[id].inlined_into) {
            if (!matches[index(profile.frames[id].function)]) continue;
            found.functions.insert(profile.frames[id].function);
            found.hosts.insert(location.function);
        }
    }
    return found;
}

Error ambiguity(const Profile& profile, std::span<const SampledFunction> candidates,
                const std::string& wanted) {
    constexpr std::size_t most_listed = 30;
    std::string cause = fmt::format("'{}' matches {} functions with samples:", wanted, candidates.size());
    for (const SampledFunction& candidate : candidates.first(std::min(candidates.size(), most_listed))) {
        const Function& function = profile.functions[candidate.function];
        const std::string name = function.symbol.empty() ? function.name : function.symbol;
        cause += fmt::format("\n{:7.2f}%  {}  {:#x}  {}", 100 * candidate.share,
                             printable(profile.modules[function.module].name), function.address,
                             printable(demangle(name, Parameters::keep)));
    }
    if (candidates.size() > most_listed)
        cause += fmt::format("\n  and {} more", candidates.size() - most_listed);
    return {ErrorCode::invalid_argument, cause,
            "Give one's whole name or its address, narrow them with --dsos, or take them all with --all."};
}

}  // namespace

std::vector<SampledFunction> choose_functions(const Summary& summary,
                                              std::span<const SampledFunction> sampled,
                                              const std::string& wanted, bool all) {
    const Profile& profile = summary.profile;
    const std::vector<Match> matches = readings(wanted);
    for (const Match& match : matches) {
        std::vector<SampledFunction> chosen;
        std::ranges::copy_if(sampled, std::back_inserter(chosen), [&](const SampledFunction& one) {
            return match(profile.functions[one.function]);
        });
        if (chosen.size() > 1 && !all) throw ambiguity(profile, chosen, wanted);
        if (!chosen.empty()) return chosen;

        const Inlining inlining = find_inlined(summary, match);
        std::ranges::copy_if(sampled, std::back_inserter(chosen), [&](const SampledFunction& one) {
            return inlining.hosts.contains(one.function);
        });
        if (!chosen.empty()) {
            const std::size_t others = inlining.functions.size() - 1;
            notify(fmt::format("{}{} was inlined, so these are the functions that hold its samples.",
                               printable(profile.functions[*inlining.functions.begin()].name),
                               others == 0 ? "" : fmt::format(", like {} more that match,", others)));
            return chosen;
        }
        // A function that goes by exactly this name is what was meant, even without samples.
        if (&match == &matches.front() && std::ranges::any_of(profile.functions, match)) {
            throw Error(ErrorCode::not_found, fmt::format("'{}' has no samples of its own here", wanted),
                        "See what it calls with 'prof report -g', or check the filters.");
        }
    }
    throw Error(ErrorCode::not_found, fmt::format("no function with samples matches '{}'", wanted),
                "'prof report' lists those that there are.");
}

}  // namespace prof::cli
