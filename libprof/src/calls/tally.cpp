#include "calls/tally.hpp"

#include <algorithm>
#include <memory>
#include <numeric>

#include "calls/rows.hpp"

namespace prof::calls {
namespace {

std::uint64_t least_of(unsigned range) {
    return range == 0 ? 0 : (std::uint64_t{1} << range) + 1;
}

std::uint64_t most_of(unsigned range) {
    return range == CALLS_RANGES - 1 ? UINT64_MAX : std::uint64_t{2} << range;
}

// Every member is a word that can be summed, or one that no reader looks at.
void add(CallCounts& sum, const CallCounts& more) {
    auto* to = reinterpret_cast<std::uint64_t*>(&sum);
    const auto* from = reinterpret_cast<const std::uint64_t*>(&more);
    for (std::size_t word = 0; word < sizeof sum / sizeof(std::uint64_t); ++word) to[word] += from[word];
}

NamedCalls totals(std::string_view name, const CallCounts& counts) {
    NamedCalls total{std::string(name)};
    for (std::uint64_t size = 0; size <= CALLS_EXACT_SIZE; ++size) {
        total.calls += counts.sizes[size];
        total.bytes += counts.sizes[size] * size;
    }
    for (const CallRange& range : counts.ranges) {
        total.calls += range.large_calls;
        total.bytes += range.large_bytes;
    }
    return total;
}

std::vector<CallsOfAlignment> alignments_of(const CallRange& range, bool has_second) {
    const auto in_bytes = [](unsigned power) { return power == CALLS_NULL ? 0U : 1U << power; };
    std::vector<CallsOfAlignment> found;
    for (unsigned first = 0; first < CALLS_ALIGNMENTS; ++first) {
        for (unsigned second = 0; second < CALLS_ALIGNMENTS; ++second) {
            if (const std::uint64_t calls = range.alignments[first][second]; calls != 0) {
                found.push_back({in_bytes(first), has_second ? in_bytes(second) : 0, calls});
            }
        }
    }
    return found;
}

void estimate(CallsOfRange& range, const CallTimings& timings, double ticks_per_ns) {
    if (timings.weight == 0) return;
    const auto weight = static_cast<double>(timings.weight);
    const auto ticks = static_cast<double>(static_cast<std::int64_t>(timings.ticks));
    range.timed_calls = timings.samples;
    range.mean_ns = std::max(0.0, ticks / weight / ticks_per_ns);
    if (timings.early_weight == 0) return;
    range.early_share = static_cast<double>(timings.early_weight) / weight;
    range.early_bytes = static_cast<double>(timings.early_bytes) / static_cast<double>(timings.early_weight);
}

void add_ranges(FunctionCalls& function, const CallCounts& counts, double ticks_per_ns) {
    for (unsigned number = 0; number < CALLS_RANGES; ++number) {
        const CallRange& counted = counts.ranges[number];
        CallsOfRange range{least_of(number), most_of(number), counted.large_calls, counted.large_bytes};
        for (std::uint64_t size = range.least; size <= std::min<std::uint64_t>(range.most, CALLS_EXACT_SIZE);
             ++size) {
            if (counts.sizes[size] == 0) continue;
            function.sizes.push_back({size, counts.sizes[size]});
            range.calls += counts.sizes[size];
            range.bytes += counts.sizes[size] * size;
        }
        if (range.calls == 0) continue;
        range.alignments = alignments_of(counted, function.has_second_address);
        estimate(range, counted.timings, ticks_per_ns);
        function.interrupted_timings += counted.timings.interrupted;
        function.calls += range.calls;
        function.bytes += range.bytes;
        function.ranges.push_back(std::move(range));
    }
}

std::vector<CallGaps> gaps_of(const CallCounts& counts) {
    const double all = std::accumulate(std::begin(counts.gaps), std::end(counts.gaps), 0.0);
    std::vector<CallGaps> gaps;
    for (unsigned number = 0; number < CALLS_GAPS; ++number) {
        if (counts.gaps[number] == 0) continue;
        gaps.push_back({least_of(number), number + 1 < CALLS_GAPS ? most_of(number) : UINT64_MAX,
                        static_cast<double>(counts.gaps[number]) / all});
    }
    return gaps;
}

}  // namespace

FunctionCalls tally(const std::string& name, Blocks blocks, double ticks_per_ns) {
    const CallKind kind = find_row(name)->kind;
    FunctionCalls function{name, kind != CALL_RELEASE, has_second_address(kind)};
    const auto sum = std::make_unique<CallCounts>();
    for (std::size_t row = 0; row < rows.size(); ++row) {
        if (!rows[row].answers_to(name)) continue;
        const auto of_symbol = std::make_unique<CallCounts>();
        for (const CallBlock* block : blocks) add(*of_symbol, block->rows[row]);
        add(*sum, *of_symbol);
        if (NamedCalls total = totals(rows[row].symbol, *of_symbol); total.calls != 0) {
            function.symbols.push_back(std::move(total));
        }
    }
    std::stable_sort(function.symbols.begin(), function.symbols.end(), has_more_calls<NamedCalls>);
    add_ranges(function, *sum, ticks_per_ns);
    function.gaps = gaps_of(*sum);
    return function;
}

}  // namespace prof::calls
