#include "html/sample_columns.hpp"

#include <algorithm>
#include <map>

#include "html/payload.hpp"

namespace prof::formats::html {
namespace {

/// By LocationId: its instruction's number, from 1, among the sampled ones of an annotated function; else 0.
std::vector<std::uint32_t> spots_of_locations(const Profile& profile, const Annotation& annotation) {
    std::map<FunctionId, std::vector<std::uint64_t>> sampled;
    for (const AnnotatedFunction& function : annotation.functions) {
        for (const AnnotatedFunction::Instruction& instruction : function.instructions) {
            if (instruction.costs != EventCosts(instruction.costs.size()))
                sampled[function.function].push_back(instruction.address);
        }
    }
    std::vector<std::uint32_t> spots;
    for (const Location& location : profile.locations) {
        const auto found = sampled.find(location.function);
        spots.push_back(found == sampled.end() ? 0
                                               : std::ranges::upper_bound(found->second, location.address) -
                                                     found->second.begin());
    }
    return spots;
}

}  // namespace

Clock::Clock(const SampleBatch& samples) {
    constexpr std::uint64_t most_ticks = 200'000;
    std::uint64_t last = 0;
    for (const std::uint64_t time : samples.time) {
        if (time != 0 && (start == 0 || time < start)) start = time;
        last = std::max(last, time);
    }
    if (last == 0) return;
    while ((last - start) / tick_ns >= most_ticks) tick_ns *= 10;
    ticks = (last - start) / tick_ns + 1;
}

void encode_samples(std::string& out, const Summary& summary, const Annotation& annotation,
                    const Clock& clock, std::span<const NodeId> nodes,
                    std::span<const std::uint32_t> positions) {
    const SampleBatch& samples = summary.samples;
    // Within one event and thread, times and periods change little from a sample to the next.
    std::map<std::pair<EventId, ThreadId>, std::vector<std::size_t>> runs;
    for (std::size_t row = 0; row < samples.size(); ++row)
        runs[{samples.event[row], samples.thread[row]}].push_back(row);
    append_number(out, samples.size());
    append_number(out, runs.size());

    const std::vector<std::uint32_t> spot_of = spots_of_locations(summary.profile, annotation);
    std::vector<std::uint64_t> ticks;
    std::vector<std::uint64_t> periods;
    std::vector<std::uint64_t> spots;
    std::vector<std::uint64_t> sampled_nodes;
    std::int64_t previous_tick = 0;
    std::int64_t previous_period = 0;
    for (const auto& [key, rows] : runs) {
        for (const std::uint64_t number :
             {std::size_t{index(key.first)}, std::size_t{index(key.second)}, rows.size()})
            append_number(out, number);
        for (const std::size_t row : rows) {
            constexpr std::uint64_t largest_exact = std::uint64_t{1}
                                                    << 52;  // In a script, once zigzag-coded.
            const auto period = static_cast<std::int64_t>(std::min(samples.period[row], largest_exact));
            const auto tick = static_cast<std::int64_t>(
                (std::max(samples.time[row], clock.start) - clock.start) / clock.tick_ns);
            ticks.push_back(protozero::encode_zigzag64(tick - std::exchange(previous_tick, tick)));
            periods.push_back(protozero::encode_zigzag64(period - std::exchange(previous_period, period)));
            spots.push_back(spot_of[index(summary.profile.stacks[samples.stack[row]].location)]);
            sampled_nodes.push_back(positions[index(nodes[index(samples.stack[row])])]);
        }
    }
    for (const auto* column : {&ticks, &periods, &spots, &sampled_nodes}) append_planes(out, *column);
}

}  // namespace prof::formats::html
