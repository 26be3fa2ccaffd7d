#include <fmt/core.h>
#include <prof/analysis.hpp>

#include <algorithm>
#include <cmath>

#include "analysis/filter.hpp"
#include "analysis/label_tree.hpp"
#include "base/percent.hpp"

namespace prof {
namespace {

using namespace analysis;
using base::percent;
using Kind = Warning::Kind;

constexpr std::uint64_t enough_samples = 100;  // A share is then right to within 10 points.
constexpr double least_percent = 0.5;          // Less changes no conclusion, and would bury what does.
constexpr std::size_t most_modules = 6;

std::string counted(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

class Judge {
public:
    explicit Judge(const Summary& summary) : summary_(summary), profile_(summary.profile) {
        for (const EventSummary& event : summary.events) {
            samples_ += event.cost.samples;
            unfiltered_ += event.selected ? event.unfiltered.samples : 0;
        }
    }

    std::vector<Warning> judge() {
        if (!profile_.complete) {
            add(Kind::incomplete,
                "The input is incomplete: it was cut short or damaged, and only what could be read is "
                "counted.");
        }
        check_losses();
        check_sample_counts();
        check_stacks();
        check_symbols();
        for (const std::string& note : profile_.notes) add(Kind::note, note);
        return std::move(warnings_);
    }

private:
    void add(Kind kind, std::string cause, std::string_view remedy = {}) {
        warnings_.push_back({kind, std::move(cause), std::string(remedy)});
    }

    void check_losses() {
        const Losses& losses = profile_.losses;
        if (losses.kernel != 0) {
            add(Kind::loss,
                fmt::format("The kernel lost {}; costs are too low by what they held.",
                            counted(losses.kernel, "record")),
                "Record with larger buffers (-m) or a lower rate (-F).");
        }
        if (losses.dropped != 0) {
            add(Kind::loss,
                fmt::format("The recorder was overloaded and dropped {}.", counted(losses.dropped, "sample")),
                "Record at a lower rate (-F), or with --call-graph fp.");
        }
        if (losses.shortened != 0) {
            add(Kind::loss,
                fmt::format("The recorder was overloaded and shortened the stack of {}.",
                            counted(losses.shortened, "sample")),
                "Record at a lower rate (-F).");
        }
        if (losses.throttled != 0) {
            add(Kind::loss,
                fmt::format("The kernel paused sampling {} for being too frequent; costs are too low.",
                            counted(losses.throttled, "time")),
                "Record at a lower rate (-F), or raise kernel.perf_event_max_sample_rate.");
        }
    }

    void check_sample_counts() {
        constexpr std::string_view record_more = "Record for longer, or at a higher rate (-F).";
        const bool narrowed = !summary_.filter.times.empty() || !summary_.filter.cpus.empty();
        if (samples_ == 0 && (unfiltered_ != 0 || narrowed)) {
            add(Kind::few_samples, "No sample passes the filters.",
                "Check them against a report without any; symbols and dsos select the sampled instruction, "
                "not its callers.");
        } else if (samples_ == 0) {
            add(Kind::few_samples, "There are no samples.", record_more);
        }
        std::string counts;
        std::uint64_t fewest = enough_samples;
        for (std::uint32_t row = 0; row < summary_.events.size(); ++row) {
            const SampledEvent& event = profile_.events[EventId{row}];
            const std::uint64_t samples = summary_.events[EventId{row}].cost.samples;
            if (samples == 0 || samples >= enough_samples || is_exhaustive(event)) continue;
            counts += fmt::format("{}{} of {}", counts.empty() ? "" : ", ", samples, event.name);
            fewest = std::min(fewest, samples);
        }
        if (counts.empty()) return;
        const double error =
            100 / std::sqrt(static_cast<double>(fewest));  // Two standard errors of one half.
        add(Kind::few_samples,
            fmt::format("Too few samples to trust: with {}, a share can be off by {:.0f} points.", counts,
                        error),
            record_more);
    }

    void check_stacks() {
        std::vector<std::pair<std::uint64_t, StackEnd>> ends;
        for (std::size_t end = static_cast<std::size_t>(StackEnd::unverified); end < stack_end_count; ++end) {
            std::uint64_t samples = 0;
            for (const EventSummary& event : summary_.events) samples += event.stack_ends[end];
            if (percent(samples, samples_) >= least_percent)
                ends.emplace_back(samples, static_cast<StackEnd>(end));
        }
        std::sort(ends.rbegin(), ends.rend());
        for (const auto& [samples, end] : ends) {
            add(Kind::truncated_stacks,
                fmt::format("{:.1f}% of stacks {} truncated: {}.", percent(samples, samples_),
                            is_truncated(end) ? "are" : "may be", explain(end).cause),
                explain(end).remedy);
        }
    }

    // By module. Stripped start-up code lies under every stack and hides nothing, so callers count only where
    // the binary itself is lacking.
    std::vector<std::uint64_t> unnamed_samples() const {
        std::vector<std::uint64_t> samples(profile_.modules.size());
        const auto is_unnamed = [&](const Location& location) {
            const FunctionKind kind = profile_.functions[location.function].kind;
            return kind == FunctionKind::unknown || kind == FunctionKind::unnamed;
        };
        const auto is_lacking = [&](ModuleId module) {
            return profile_.modules[module].symbols > Symbols::stripped;
        };
        for (const SampleSum& sum : summary_.sums) {
            const Location& location = profile_.locations[profile_.stacks[sum.stack].location];
            if (is_unnamed(location) && !is_lacking(location.module))
                samples[index(location.module)] += sum.cost.samples;
        }
        LabelTree tree;
        const auto nodes = place_stacks(profile_, summary_.sums, [&](NodeId node, const Stack& stack) {
            const Location& location = profile_.locations[stack.location];
            return is_lacking(location.module) && is_unnamed(location)
                       ? tree.below(node, index(location.module))
                       : node;
        });
        const auto costs = costs_by_label(tree, self_costs(tree, summary_.sums, nodes), samples.size());
        for (std::size_t module = 0; module < samples.size(); ++module)
            samples[module] += costs[module].total.samples;
        return samples;
    }

    static Explanation why_unnamed(const Module& module) {
        if (module.kind == ModuleKind::unknown && module.name == "[damaged]")
            return {"stands for what a damaged part of the recording defined",
                    explain(StackEnd::damaged).remedy};
        if (module.kind == ModuleKind::unknown) {
            return {"stands for addresses in no mapped file",
                    "For JIT code, have the runtime write /tmp/perf-PID.map; for a broken frame-pointer "
                    "chain, record with --call-graph dwarf."};
        }
        if (module.symbols != Symbols::present) return explain(module.symbols);
        return {"has code outside its symbols",
                module.kind == ModuleKind::user ? explain(Symbols::stripped).remedy : ""};
    }

    void check_symbols() {
        const std::vector<std::uint64_t> samples = unnamed_samples();
        std::vector<std::uint32_t> modules;
        for (std::uint32_t module = 0; module < samples.size(); ++module) {
            if (percent(samples[module], samples_) >= least_percent) modules.push_back(module);
        }
        std::stable_sort(modules.begin(), modules.end(), [&](std::uint32_t left, std::uint32_t right) {
            return samples[left] > samples[right];
        });
        // One warning for each cause.
        while (!modules.empty()) {
            const Explanation why = why_unnamed(profile_.modules[ModuleId{modules.front()}]);
            std::string list;
            std::size_t count = 0;
            std::erase_if(modules, [&](std::uint32_t row) {
                const Module& module = profile_.modules[ModuleId{row}];
                if (why_unnamed(module).cause != why.cause) return false;
                if (++count > most_modules) return true;
                list += fmt::format("{}{} ({:.1f}%{})", count == 1 ? "" : ", ", module.name,
                                    percent(samples[row], samples_), count == 1 ? " of samples" : "");
                return true;
            });
            if (count > most_modules) list += fmt::format(" and {} more", count - most_modules);
            add(Kind::missing_symbols,
                fmt::format("Symbols are missing for {}: {} {}.", list, count == 1 ? "it" : "each",
                            why.cause),
                why.remedy);
        }
    }

    const Summary& summary_;
    const Profile& profile_;
    std::uint64_t samples_ = 0;
    std::uint64_t unfiltered_ = 0;
    std::vector<Warning> warnings_;
};

}  // namespace

std::vector<Warning> warnings(const Summary& summary) {
    return Judge(summary).judge();
}

}  // namespace prof
