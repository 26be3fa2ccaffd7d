#include "wire/order.hpp"

#include <algorithm>
#include <utility>

namespace prof::wire {

void TimeOrder::add(const Record& record, const std::shared_ptr<const void>& owner) {
    records_.push_back(record);
    latest_ = std::max(latest_, record.time);
    const bool held = !holds_.empty() && !holds_.back().owner.owner_before(owner) &&
                      !owner.owner_before(holds_.back().owner);
    if (!held) holds_.push_back({0, owner});
    holds_.back().until = std::max(holds_.back().until, record.time);
}

void TimeOrder::release_until(std::uint64_t time, const Handler& handle) {
    const auto later = std::stable_partition(records_.begin(), records_.end(),
                                             [&](const Record& record) { return record.time <= time; });
    std::stable_sort(records_.begin(), later,
                     [](const Record& one, const Record& other) { return one.time < other.time; });
    // Owners are let go along the way, so that a file without rounds need not stay in memory to its end.
    constexpr std::ptrdiff_t records_per_release = 16384;
    for (auto next = records_.begin(); next != later;) {
        const auto stop = next + std::min(records_per_release, later - next);
        std::for_each(next, stop, handle);
        next = stop;
        std::erase_if(holds_, [&](const Hold& hold) {
            return next == later ? hold.until <= time : hold.until < next->time;
        });
    }
    records_.erase(records_.begin(), later);
}

void TimeOrder::end_round(const Handler& handle) {
    release_until(std::exchange(latest_of_previous_round_, latest_), handle);
}

}  // namespace prof::wire
