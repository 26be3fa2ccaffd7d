#include <prof/metrics.hpp>

#include <algorithm>
#include <tuple>

#include "events/attributes.hpp"

namespace prof {
namespace {

struct Ratio {
    std::uint32_t type;
    std::uint64_t part;
    std::uint64_t whole;
    std::string_view unit;
    bool percent = true;
    int decimals = 2;
};

constexpr Ratio miss_rate(std::uint64_t cache, std::string_view unit) {
    return {PERF_TYPE_HW_CACHE, cache | PERF_COUNT_HW_CACHE_RESULT_MISS << 16, cache, unit};
}

constexpr Ratio ratios[] = {
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, "insn per cycle", false},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "of all branches"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_CACHE_REFERENCES, "of all cache refs",
     true, 3},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, PERF_COUNT_HW_CPU_CYCLES,
     "frontend cycles idle"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND, PERF_COUNT_HW_CPU_CYCLES,
     "backend cycles idle"},
    miss_rate(PERF_COUNT_HW_CACHE_L1D, "of all L1-dcache accesses"),
    miss_rate(PERF_COUNT_HW_CACHE_L1I, "of all L1-icache accesses"),
    miss_rate(PERF_COUNT_HW_CACHE_LL, "of all LL-cache accesses"),
    miss_rate(PERF_COUNT_HW_CACHE_DTLB, "of all dTLB cache accesses"),
    miss_rate(PERF_COUNT_HW_CACHE_ITLB, "of all iTLB cache accesses"),
};

bool is_clock(const Event& event) {
    return events::is_generic(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK) ||
           events::is_generic(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
}

bool same_scope(const Event& a, const Event& b) {
    const auto levels = [](const EventModifiers& m) {
        return std::tuple(m.user, m.kernel, m.hypervisor, m.guest, m.not_idle);
    };
    const auto same_cpus = [](const EventEncoding& x, const EventEncoding& y) { return x.cpus == y.cpus; };
    return levels(a.modifiers) == levels(b.modifiers) &&
           std::equal(a.encodings.begin(), a.encodings.end(), b.encodings.begin(), b.encodings.end(),
                      same_cpus);
}

// The value above 0 of a wanted event: from the same group if it can, since that counted at the same times.
template <class Wanted>
std::optional<double> divisor(std::span<const Event> all, std::span<const std::optional<double>> values,
                              std::size_t which, Wanted wanted) {
    std::optional<double> found;
    std::size_t index = 0;
    for (const std::span<const Event> group : events::groups_of(all)) {
        const bool own_group = which >= index && which < index + group.size();
        for (const Event& event : group) {
            const std::optional<double> value = values[index++];
            if (value > 0 && (own_group || !found) && wanted(event)) found = value;
        }
    }
    return found;
}

Metric rate(double per_second) {
    std::string prefix;
    for (const char* next : {"K", "M", "G"}) {
        if (per_second <= 1000) break;
        per_second /= 1000;
        prefix = next;
    }
    return {per_second, prefix + "/sec"};
}

}  // namespace

std::optional<Metric> derive_metric(std::span<const Event> events,
                                    std::span<const std::optional<double>> values, std::size_t which,
                                    double elapsed_ns) {
    const Event& event = events[which];
    const std::optional<double> value = values[which];
    if (!value || event.source != EventSource::kernel) return std::nullopt;
    if (is_clock(event)) {
        return elapsed_ns > 0 ? std::optional(Metric{*value / elapsed_ns, "CPUs utilized"}) : std::nullopt;
    }
    for (const Ratio& ratio : ratios) {
        if (!events::is_generic(event, ratio.type, ratio.part)) continue;
        const auto whole = divisor(events, values, which, [&](const Event& other) {
            return events::is_generic(other, ratio.type, ratio.whole) && same_scope(event, other);
        });
        if (!whole) return std::nullopt;
        return Metric{*value / *whole * (ratio.percent ? 100 : 1), std::string(ratio.unit), ratio.percent,
                      ratio.decimals};
    }
    const auto busy_ns = divisor(events, values, which, is_clock);
    if (!busy_ns) return std::nullopt;
    if (events::is_generic(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
        return Metric{*value / *busy_ns, "GHz"};
    return rate(*value * event.scale / *busy_ns * 1e9);
}

}  // namespace prof
