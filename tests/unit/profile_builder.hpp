#pragma once

#include <prof/analysis.hpp>
#include <prof/names.hpp>

#include <map>
#include <string>
#include <tuple>

#include "base/text.hpp"

/// Makes profiles from stacks written as "main;parse;next", in which "next<peek" has peek inlined into next.
struct ProfileBuilder {
    explicit ProfileBuilder(const std::string& build_id = "aa", const std::string& path = "/bin/app") {
        profile.events.add({.name = "cpu-clock", .unit = "ns", .frequency = 1000});
        profile.modules.add({path, "app", build_id, prof::ModuleKind::user, prof::Symbols::present});
        profile.files.add({"/src/app.c"});
    }

    prof::ThreadId thread(int tid, const std::string& name) { return profile.threads.add({1, tid, name}); }

    prof::FunctionId function(std::string_view symbol, prof::FunctionKind kind = prof::FunctionKind::symbol) {
        const auto [entry, added] = functions.try_emplace({std::string(symbol), kind});
        const std::uint64_t address =
            kind == prof::FunctionKind::symbol ? std::hash<std::string_view>()(symbol) : 0;
        if (added)
            entry->second =
                profile.functions.add({{}, kind, address, 1, std::string(symbol), prof::demangle(symbol)});
        return entry->second;
    }

    /// Each frame's line is the length of its function's symbol.
    prof::LocationId location(std::string_view text) {
        const auto [entry, added] = locations.try_emplace(std::string(text));
        if (!added) return entry->second;
        prof::Location location{.address = std::hash<std::string_view>()(text)};
        for (const std::string_view symbol : prof::base::split(text, '<')) {
            const bool real = location.frame == prof::none<prof::FrameId>;
            const prof::FunctionId id =
                function(symbol, real ? prof::FunctionKind::symbol : prof::FunctionKind::inlined);
            if (real) location.function = id;
            location.frame =
                profile.frames.add({id, {}, static_cast<std::uint32_t>(symbol.size()), location.frame});
        }
        return entry->second = profile.locations.add(location);
    }

    prof::StackId call(prof::StackId parent, std::string_view callee,
                       prof::StackEnd end = prof::StackEnd::root) {
        const prof::LocationId at = location(callee);
        const auto [entry, added] = stacks.try_emplace({parent, at, end});
        if (added) entry->second = profile.stacks.add({parent, at, end});
        return entry->second;
    }

    prof::StackId stack(std::string_view text, prof::StackEnd end = prof::StackEnd::root) {
        prof::StackId id = prof::none<prof::StackId>;
        for (const std::string_view frame : prof::base::split(text, ';')) id = call(id, frame, end);
        return id;
    }

    /// Samples of period 10, a millisecond apart, on CPUs 0 and 1 in turn.
    ProfileBuilder& sample(prof::StackId id, int count = 1, prof::ThreadId on = {}) {
        if (profile.threads.empty()) thread(1, "app");
        for (int step = 0; step < count; ++step) {
            samples.cpu.push_back(static_cast<std::int32_t>(samples.size() % 2));
            samples.time.push_back(5'000'000'000 + samples.size() * 1'000'000);
            samples.event.push_back({});
            samples.thread.push_back(on);
            samples.period.push_back(10);
            samples.stack.push_back(id);
            samples.load_bias.push_back(0);
        }
        return *this;
    }
    ProfileBuilder& sample(std::string_view text, int count = 1, prof::ThreadId on = {}) {
        return sample(stack(text), count, on);
    }

    void feed(prof::Summarizer& summarizer) const {
        summarizer.consume(profile, samples);
        summarizer.end_input(profile);
    }

    prof::Summary summary(const prof::SummaryOptions& options = {}) const {
        prof::Summarizer summarizer(options);
        feed(summarizer);
        return summarizer.finish();
    }

    prof::Profile profile;
    prof::SampleBatch samples;
    std::map<std::pair<std::string, prof::FunctionKind>, prof::FunctionId> functions;
    std::map<std::string, prof::LocationId> locations;
    std::map<std::tuple<prof::StackId, prof::LocationId, prof::StackEnd>, prof::StackId> stacks;
};
