#include <prof/analysis.hpp>
#include <prof/error.hpp>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "analysis/filter.hpp"
#include "analysis/label_tree.hpp"

namespace prof {
namespace {

using namespace analysis;

// Three, because a comparison makes one test for each of hundreds of functions.
constexpr double standard_errors = 3;

// A count of samples is taken as Poisson, so its variance is the count itself.
double variance(const Cost& cost, const SampledEvent& event) {
    if (cost.samples == 0 || is_exhaustive(event)) return 0;
    const auto period = static_cast<double>(cost.period);
    return period * period / static_cast<double>(cost.samples);
}

double difference(const Change& change) {
    return static_cast<double>(change.after.period) - static_cast<double>(change.before.period);
}

struct Side {
    const Summary& summary;
    std::vector<Label> labels;  // By function.

    std::vector<SelfAndTotal> costs(EventId event, std::size_t label_count) const {
        const Profile& profile = summary.profile;
        const std::vector<SampleSum> sums = sums_of(summary, event);
        LabelTree tree;
        const auto nodes = place_stacks(profile, sums, [&](NodeId node, const Stack& stack) {
            return tree.below(node, labels[index(profile.locations[stack.location].function)]);
        });
        return costs_by_label(tree, self_costs(tree, sums, nodes), label_count);
    }
};

class Comparer {
public:
    Comparer(const Summary& before, const Summary& after) : before_{before, {}}, after_{after, {}} {
        const MatchedNames names = match_names(before.profile, after.profile);
        std::unordered_map<std::string_view, Label> labels;
        const auto label_functions = [&](Side& side, const std::vector<std::string>& own_names) {
            for (const Function& function : side.summary.profile.functions) {
                const std::string& name = own_names[side.labels.size()];
                const auto [entry, added] = labels.try_emplace(name, static_cast<Label>(entries_.size()));
                if (added) entries_.push_back({name, is_template(function)});
                side.labels.push_back(entry->second);
            }
        };
        label_functions(before_, names.before);
        label_functions(after_, names.after);
    }

    Comparison compare(EventId before_event, EventId after_event) const {
        const auto change = [&](const Cost& before, const Cost& after) {
            Change result{before, after};
            if (before.period != 0)
                result.percent = 100 * difference(result) / static_cast<double>(before.period);
            const double noise = std::sqrt(variance(before, before_.summary.profile.events[before_event]) +
                                           variance(after, after_.summary.profile.events[after_event]));
            result.within_noise = std::abs(difference(result)) <= standard_errors * noise;
            return result;
        };
        Comparison result{
            before_event, after_event,
            change(before_.summary.events[before_event].cost, after_.summary.events[after_event].cost)};
        const auto before = before_.costs(before_event, entries_.size());
        const auto after = after_.costs(after_event, entries_.size());
        for (Label label = 0; label < entries_.size(); ++label) {
            if (before[label].total.samples == 0 && after[label].total.samples == 0) continue;
            Comparison::Entry& entry = result.functions.emplace_back(entries_[label]);
            entry.self = change(before[label].self, after[label].self);
            entry.total = change(before[label].total, after[label].total);
        }
        std::sort(result.functions.begin(), result.functions.end(), [](const auto& left, const auto& right) {
            const auto size = [](const Comparison::Entry& entry) {
                return std::pair(std::abs(difference(entry.self)), std::abs(difference(entry.total)));
            };
            return size(left) != size(right) ? size(left) > size(right) : left.name < right.name;
        });
        return result;
    }

private:
    Side before_;
    Side after_;
    std::vector<Comparison::Entry> entries_;  // By label; without costs.
};

// The same name if there is one, else the same but for modifiers: one run may have lacked privileges.
EventId counterpart(const SampledEvent& event, const Summary& other, const std::vector<bool>& taken) {
    EventId found = none<EventId>;
    for (std::uint32_t row = 0; row < other.events.size(); ++row) {
        const std::string& name = other.profile.events[EventId{row}].name;
        if (taken[row] || !other.events[EventId{row}].selected) continue;
        if (name == event.name) return EventId{row};
        if (found == none<EventId> && without_modifiers(name) == without_modifiers(event.name))
            found = EventId{row};
    }
    return found;
}

std::string event_names(const Profile& profile) {
    std::string names;
    for (const SampledEvent& event : profile.events) names += (names.empty() ? "" : ", ") + event.name;
    return names.empty() ? "none" : names;
}

}  // namespace

std::vector<Comparison> compare(const Summary& before, const Summary& after) {
    const Comparer comparer(before, after);
    std::vector<Comparison> comparisons;
    std::vector<bool> taken(after.events.size());
    for (std::uint32_t row = 0; row < before.events.size(); ++row) {
        if (!before.events[EventId{row}].selected) continue;
        const EventId other = counterpart(before.profile.events[EventId{row}], after, taken);
        if (other == none<EventId>) continue;
        taken[index(other)] = true;
        comparisons.push_back(comparer.compare(EventId{row}, other));
    }
    if (comparisons.empty()) {
        throw Error(ErrorCode::invalid_argument,
                    "the two profiles have no event in common: the first has " + event_names(before.profile) +
                        ", the second " + event_names(after.profile),
                    "Record both with the same -e.");
    }
    return comparisons;
}

}  // namespace prof
