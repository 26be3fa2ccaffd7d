#include <fmt/core.h>
#include <fnmatch.h>
#include <prof/counters.hpp>
#include <prof/names.hpp>

#include <algorithm>

#include "arguments.hpp"
#include "base/text.hpp"
#include "output.hpp"
#include "subcommands.hpp"
#include "terminal.hpp"

namespace prof::cli {
namespace {

struct Section {
    EventKind kind;
    std::string_view words;  // That ask for all of it.
    std::string_view title;
};

constexpr Section sections[] = {
    {EventKind::hardware, "hw hardware", "Hardware events"},
    {EventKind::software, "sw software", "Software events"},
    {EventKind::tool, "tool", "Times measured by prof"},
    {EventKind::cache, "cache hwcache", "Cache events"},
    {EventKind::pmu, "pmu", "Events that PMUs list in sysfs"},
    {EventKind::vendor, "vendor pfm", "The CPU vendor's events"},
    {EventKind::tracepoint, "tracepoint", "Tracepoints"},
};

bool asks_for(const Section& section, const std::string& pattern) {
    const auto words = base::split(section.words, ' ');
    return std::find(words.begin(), words.end(), base::lower_case(pattern)) != words.end();
}

bool is_kind(const std::string& pattern) {
    return std::any_of(std::begin(sections), std::end(sections),
                       [&](const Section& any) { return asks_for(any, pattern); });
}

bool matches(const EventName& event, const Section& section, const std::string& pattern) {
    if (is_kind(pattern)) return asks_for(section, pattern);
    const std::string glob =
        pattern.find_first_of("*?[") == std::string::npos ? '*' + pattern + '*' : pattern;
    return fnmatch(glob.c_str(), event.name.c_str(), FNM_CASEFOLD) == 0 ||
           (!event.alias.empty() && fnmatch(glob.c_str(), event.alias.c_str(), FNM_CASEFOLD) == 0);
}

struct Availability {
    std::string_view status;
    std::string reason;  // Empty if it opens.
};

Availability try_opening(const std::string& name) {
    const auto refused = [](const Error& error) -> Availability {
        const std::size_t name_end = error.cause().find("': ");
        const std::string reason =
            error.cause().substr(name_end == std::string::npos ? 0 : name_end + 3) + ". " + error.remedy();
        if (error.code() == ErrorCode::permission_denied) return {"not permitted", reason};
        return {error.code() == ErrorCode::invalid_argument ? "needs terms" : "not supported", reason};
    };
    try {
        const Counters counters(name, {.user_space_reads = false});
        if (const Error* problem = counters.problem(0)) return refused(*problem);
        return {counters.events().front().name == name ? "available" : "user space only"};
    } catch (const Error& error) {
        return refused(error);
    }
}

void print_section(std::ostream& out, const Section& section, const std::vector<EventName>& events) {
    out << section.title << ":\n";
    std::vector<std::string> reasons;
    Availability availability;
    for (const EventName& event : events) {
        // Closing a tracepoint takes the kernel tens of milliseconds, so the first stands for them all.
        if (section.kind != EventKind::tracepoint || &event == &events.front())
            availability = try_opening(event.name);
        std::string line = fmt::format("  {:<48} {:<17} {}",
                                       event.alias.empty() ? event.name : event.name + " OR " + event.alias,
                                       fmt::format("[{}]", availability.status), event.description);
        line.erase(line.find_last_not_of(' ') + 1);
        out << printable(line) << '\n';
        const std::string reason = fmt::format("{}: {}", availability.status, availability.reason);
        if (!availability.reason.empty() &&
            std::find(reasons.begin(), reasons.end(), reason) == reasons.end()) {
            reasons.push_back(reason);
        }
    }
    for (const std::string& reason : reasons) out << "  # " << printable(reason) << '\n';
    out << '\n';
}

int run(const Arguments& arguments) {
    std::vector<std::string> patterns;
    for (const std::string& operand : arguments.operands()) patterns.emplace_back(base::trim(operand));
    const bool names_only = arguments.has("raw-dump");
    Output output("", names_only ? Output::Mode::replace : Output::Mode::paged);
    std::size_t found = 0;
    std::string unlisted;
    for (const Section& section : sections) {
        const auto is_other_kind = [&](const std::string& pattern) {
            return is_kind(pattern) && !asks_for(section, pattern);
        };
        if (!patterns.empty() && std::all_of(patterns.begin(), patterns.end(), is_other_kind)) continue;
        std::vector<EventName> events;
        try {
            events = event_names(section.kind);
        } catch (const Error& error) {
            unlisted = error.what();
        }
        std::erase_if(events, [&](const EventName& event) {
            const auto matched = [&](const std::string& pattern) { return matches(event, section, pattern); };
            return !patterns.empty() && std::none_of(patterns.begin(), patterns.end(), matched);
        });
        found += events.size();
        if (!names_only && !events.empty()) print_section(output.stream(), section, events);
        for (const EventName& event : names_only ? events : std::vector<EventName>{}) {
            output.stream() << printable(event.name) << '\n'
                            << event.alias << (event.alias.empty() ? "" : "\n");
        }
    }
    if (!names_only && patterns.empty()) {
        output.stream()
            << "Written out:\n"
               "  rNNN                                             A raw hardware event, in hex\n"
               "  pmu/term=value,.../                              An event in a PMU's own terms\n"
               "  mem:ADDRESS[/LENGTH][:rwx]                       A hardware breakpoint\n";
    }
    output.close();
    if (!names_only && !unlisted.empty()) notify(unlisted);
    if (found == 0 && !names_only) {
        throw Error(ErrorCode::not_found, fmt::format("no event matches '{}'", patterns.front()),
                    "'prof list' shows them all.");
    }
    return 0;
}

}  // namespace

Subcommand list_subcommand() {
    return {
        .name = "list",
        .summary = "Show the events, and whether each can be opened here",
        .operands = "[PATTERN]...",
        .description =
            "Tries to open each event as this user. A pattern is part of a name, a wildcard, or one of the "
            "kinds hw, sw, tool, cache, pmu, vendor and tracepoint.",
        .options = {{"raw-dump", 0, "", "Print only the names, one a line, without opening anything."}},
        .examples = {{"prof list hw cache", "See which generic hardware events this CPU has"},
                     {"prof list 'sched:*'", "List the scheduler's tracepoints"}},
        .run = run,
    };
}

}  // namespace prof::cli
