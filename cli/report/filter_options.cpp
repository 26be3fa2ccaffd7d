#include "report/filter_options.hpp"

#include <fmt/core.h>
#include <linux/perf_event.h>
#include <prof/error.hpp>

#include <algorithm>
#include <cmath>

#include "base/file.hpp"
#include "base/text.hpp"

namespace prof::cli {
namespace {

constexpr std::string_view file_prefix = "file://";

void append_lines(const std::string& path, std::vector<std::string>& names) {
    const auto content = base::read_file(path);
    if (!content) throw base::system_error(fmt::format("cannot read the list '{}'", path), errno);
    std::string_view text = *content;
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    const auto lines = base::split(text, '\n');
    if (lines.empty())
        throw UsageError(fmt::format("the list '{}' is empty; it needs a name on each line", path));
    names.insert(names.end(), lines.begin(), lines.end());
}

// Commas inside brackets belong to a name, as in "map<int, int>::at" and "cpu/event=1,umask=2/".
std::vector<std::string_view> split_names(std::string_view text, bool events) {
    std::vector<std::string_view> names;
    int depth = 0;
    for (std::size_t start = 0, at = 0; at <= text.size(); ++at) {
        const char letter = at < text.size() ? text[at] : '\0';
        const std::string_view before = text.substr(0, at);
        const bool in_operator = before.ends_with("operator") || before.ends_with("operator<");
        if (letter == '(' || (letter == '<' && !in_operator)) ++depth;
        if (letter == ')' || letter == '>') depth = std::max(depth - 1, 0);
        if (letter == '/' && events) depth = depth == 0 ? 1 : 0;
        if (letter != '\0' && (letter != ',' || depth != 0)) continue;
        if (const auto name = base::trim(before.substr(start)); !name.empty()) names.push_back(name);
        start = at + 1;
    }
    return names;
}

std::vector<std::string> names_in(const Arguments& arguments, std::string_view option) {
    std::vector<std::string> names;
    for (const std::string& value : arguments.all(option)) {
        const auto items = split_names(value, option == "event");
        if (items.empty()) throw UsageError(fmt::format("--{} needs at least one name", option));
        for (const std::string_view item : items) {
            if (item.starts_with(file_prefix)) {
                append_lines(std::string(item.substr(file_prefix.size())), names);
            } else {
                names.emplace_back(item);
            }
        }
    }
    return names;
}

class TimeParser {
public:
    explicit TimeParser(const std::string& text) : original_(text) {}

    std::vector<TimeRange> parse() const {
        std::vector<TimeRange> ranges;
        const std::string text = base::lower_case(original_);
        if (text.find_first_of("%s") == std::string::npos) {
            const bool several = std::count(text.begin(), text.end(), ',') > 1;
            for (const std::string_view item : base::split(text, several ? ' ' : '\n'))
                ranges.push_back(by_clock(item));
        } else {
            for (const std::string_view item : base::split(text, ',')) {
                ranges.push_back(item.find('%') != std::string_view::npos ? by_share(item)
                                                                          : since_start(item));
            }
        }
        const auto is_backwards = [](const TimeRange& range) { return range.first > range.last; };
        if (ranges.empty() || std::any_of(ranges.begin(), ranges.end(), is_backwards)) refuse();
        return ranges;
    }

private:
    static constexpr std::uint64_t million = 1'000'000;

    [[noreturn]] void refuse() const {
        throw UsageError(fmt::format(
            "--time takes ranges that run forwards, such as 1.5s-3s (since the first sample), 10%-20%, 10%/2 "
            "(the second tenth) or 8120.5,8122 (the seconds that prof script shows), not '{}'",
            original_));
    }

    std::uint64_t scaled(std::string_view text, std::string_view suffix, long double scale) const {
        text = base::trim(text);
        if (text.ends_with(suffix)) text.remove_suffix(suffix.size());
        const auto number = base::parse_number<long double>(base::trim(text));
        if (!number || !(*number >= 0 && *number * scale < 9e18L)) refuse();
        return std::llround(*number * scale);
    }

    // Either end may be left out.
    template <class Read>
    TimeRange between(TimeRange::Unit unit, std::string_view text, char separator, Read read) const {
        if (text.find(separator) == std::string_view::npos) refuse();
        TimeRange range{unit};
        if (const auto first = base::trim(base::take_until(text, separator)); !first.empty())
            range.first = read(first);
        if (!base::trim(text).empty()) range.last = read(base::trim(text));
        return range;
    }

    TimeRange by_clock(std::string_view text) const {
        return between(TimeRange::Unit::clock, text, ',',
                       [&](std::string_view end) { return scaled(end, "", 1e9L); });
    }

    TimeRange since_start(std::string_view text) const {
        const bool in_ms = text.ends_with("ms");  // "100-200ms" gives the unit once.
        return between(TimeRange::Unit::since_start, text, '-', [&](std::string_view end) {
            return end.ends_with("ms") || (in_ms && !end.ends_with('s')) ? scaled(end, "ms", 1e6L)
                                                                         : scaled(end, "s", 1e9L);
        });
    }

    TimeRange by_share(std::string_view text) const {
        const auto share = [&](std::string_view end) {
            const std::uint64_t part = scaled(end, "%", 1e4L);
            if (part > million) refuse();
            return part;
        };
        TimeRange range{TimeRange::Unit::millionths};
        if (text.find('-') != std::string_view::npos) {
            range = between(range.unit, text, '-', share);
        } else {
            const std::uint64_t size = share(base::take_until(text, '/'));
            const std::uint64_t slice =
                text.empty() ? 1 : base::parse_number<std::uint32_t>(base::trim(text)).value_or(0);
            if (slice == 0 || size * slice > million) refuse();
            range = {range.unit, size * (slice - 1), size * slice};
        }
        if (range.last == 0) refuse();
        if (range.last < million) --range.last;  // So that adjoining ranges share no sample.
        return range;
    }

    const std::string& original_;
};

struct Need {
    std::uint64_t sample_type;
    std::string_view what;
    std::string_view remedy;
};

constexpr Need needs_cpu{PERF_SAMPLE_CPU, "CPU numbers",
                         "Record with prof, or with perf record --sample-cpu."};
constexpr Need needs_time{PERF_SAMPLE_TIME, "times", "Record with prof, or with perf record -T."};
constexpr std::string_view record_memory = "Record a memory event with -d.";
constexpr Need needs_latency{PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, "latencies", record_memory};

std::optional<Need> need_of(SortKey key) {
    if (key >= SortKey::dso_from) return Need{PERF_SAMPLE_BRANCH_STACK, "branches", "Record with -b."};
    if (key == SortKey::latency) return needs_latency;
    if (key >= SortKey::memory_level) return Need{PERF_SAMPLE_DATA_SRC, "data sources", record_memory};
    if (key >= SortKey::data_address) return Need{PERF_SAMPLE_ADDR, "data addresses", "Record with -d."};
    return std::nullopt;
}

}  // namespace

std::vector<Option> with_filter_options(std::vector<Option> own) {
    own.insert(own.end(),
               {
                   {"event", 'e', "NAME", "Only this recorded event; modifiers such as :u may be left out."},
                   {"comms", 'c', "LIST",
                    "Only threads with these names. In a list, file://PATH stands for a file's lines."},
                   {"dsos", 'd', "LIST", "Only samples taken in these binaries, by name or path."},
                   {"symbols", 'S', "LIST", "Only samples taken in these functions."},
                   {"pid", 0, "LIST", "Only these processes."},
                   {"tid", 0, "LIST", "Only these threads."},
                   {"cpu", 'C', "LIST", "Only these CPUs, such as 0,2-5."},
                   {"time", 0, "RANGE",
                    "Only these times: 1.5s-3s, 10%-20%, 10%/2, or START,STOP in the clock's seconds."},
               });
    return own;
}

Filter parse_filter(const Arguments& arguments) {
    Filter filter{.events = names_in(arguments, "event"),
                  .cpus = arguments.numbers("cpu"),
                  .pids = arguments.numbers("pid"),
                  .tids = arguments.numbers("tid"),
                  .comms = names_in(arguments, "comms"),
                  .dsos = names_in(arguments, "dsos"),
                  .symbols = names_in(arguments, "symbols")};
    for (const std::string& text : arguments.all("time")) {
        for (const TimeRange& range : TimeParser(text).parse()) filter.times.push_back(range);
    }
    return filter;
}

void check_recorded(const Summary& summary) {
    std::uint64_t recorded = 0;
    bool by_latency = false;
    for (std::uint32_t row = 0; row < summary.events.size(); ++row) {
        const SampledEvent& event = summary.profile.events[EventId{row}];
        if (summary.events[EventId{row}].selected) recorded |= event.sample_type;
        by_latency = event.unit == "cycles";
    }
    const auto check = [&](const std::string& user, const Need& need) {
        if ((recorded & need.sample_type) != 0) return;
        throw Error(ErrorCode::not_supported,
                    fmt::format("{} needs {}, which were not recorded", user, need.what),
                    std::string(need.remedy));
    };
    if (!summary.filter.cpus.empty()) check("--cpu", needs_cpu);
    if (!summary.filter.times.empty()) check("--time", needs_time);
    if (by_latency) check("--mem-mode", needs_latency);
    for (const SortKey key : summary.keys) {
        if (const auto need = need_of(key)) check(fmt::format("the sort key {}", sort_key_name(key)), *need);
    }
}

}  // namespace prof::cli
