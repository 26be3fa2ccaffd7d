#include "stat/run.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>

namespace prof::cli::stat {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr Clock::time_point never = Clock::time_point::max();

double nanoseconds(Clock::duration time) {
    return std::chrono::duration<double, std::nano>(time).count();
}

void run_hook(std::string_view option, const std::optional<std::string>& script) {
    if (!script) return;
    Command shell({"sh", "-c", *script});
    shell.release();
    if (const CommandExit exit = shell.wait(); exit.status() != 0) {
        throw Error(ErrorCode::io, fmt::format("the {} command {}", option, describe(exit)));
    }
}

class Run {
public:
    Run(const Settings& settings, const std::vector<std::string>& words, Interrupts& interrupts)
        : settings_(settings),
          interrupts_(interrupts),
          command_(words.empty() ? std::nullopt : std::optional(Command(words))),
          counters_(open()) {}

    Measurement measure(const IntervalHandler& on_interval) {
        begin();
        const Clock::time_point deadline = settings_.timeout > 0ms ? started_ + settings_.timeout : never;
        Clock::time_point next = settings_.interval > 0ms ? started_ + settings_.interval : never;
        std::int64_t intervals = 0;
        while (!wait_until(std::min(next, deadline)) && next < deadline &&
               ++intervals != settings_.interval_count) {
            on_interval(take());
            while (next <= last_taken_) next += settings_.interval;
        }
        counters_.stop();
        Measurement last = take();
        if (settings_.interval > 0ms) on_interval(last);
        if (!counting_) last.notes.emplace_back("Nothing was counted: it ended within the delay of -D.");
        if (!command_) return last;
        last.cut_short = !command_->has_ended();
        if (last.cut_short) end_command();
        last.exit = command_->wait();
        return last;
    }

private:
    bool counts_command() const { return settings_.target.empty(); }

    Counters open() {
        const CounterOptions options{.inherit = settings_.inherit, .start_at_exec = settings_.delay == 0ms};
        Counters counters = command_ && counts_command()
                                ? Counters(settings_.events, *command_, options)
                                : Counters(settings_.events, settings_.target, options);
        for (std::size_t event = 0; event < settings_.events.size(); ++event) {
            const Error* problem = counters.problem(event);
            if (problem != nullptr && problem->code() != ErrorCode::not_supported) throw Error(*problem);
        }
        return counters;
    }

    void begin() {
        const bool delayed = settings_.delay > 0ms;
        if (!delayed && !counts_command()) counters_.start();
        started_ = Clock::now();
        if (command_) command_->release();
        if (delayed) {
            counting_ = !wait_until(started_ + settings_.delay);
            if (counting_) counters_.start();
            started_ = Clock::now();
        }
        last_taken_ = started_;
    }

    // Whether the run is over; else the time has come.
    bool wait_until(Clock::time_point time) {
        pollfd watched[] = {{interrupts_.descriptor(), POLLIN, 0},
                            {command_ ? command_->descriptor() : -1, POLLIN, 0}};
        while (command_ || (interrupts_.last() == 0 && !has_ended(settings_.target))) {
            // An attached process is no child of ours, so its end has to be looked for.
            const Clock::duration longest = command_ || settings_.target.has_cpus() ? 1h : 20ms;
            const Clock::duration left = std::clamp(time - Clock::now(), Clock::duration::zero(), longest);
            const timespec timeout{left / 1s, (left % 1s) / 1ns};
            ppoll(watched, std::size(watched), &timeout, nullptr);
            if (watched[0].revents != 0) interrupts_.take(command_ ? &*command_ : nullptr);
            if (watched[1].revents != 0) return true;
            if (Clock::now() >= time) return false;
        }
        return true;
    }

    void end_command() {
        command_->send_signal(SIGTERM);
        if (!wait_until(Clock::now() + 1s)) command_->send_signal(SIGKILL);
    }

    Measurement take() {
        const Clock::time_point now = Clock::now();
        const std::span<const Count> totals = counters_.read_and_reset();
        Measurement taken{.events = {counters_.events().begin(), counters_.events().end()},
                          .notes = counters_.notes(),
                          .elapsed_ns = nanoseconds(now - std::exchange(last_taken_, now)),
                          .ended_at_ns = nanoseconds(now - started_)};
        if (!settings_.per_place) taken.rows.push_back({.counts = {totals.begin(), totals.end()}});
        for (std::size_t place = 0; settings_.per_place && place < counters_.places().size(); ++place) {
            taken.rows.push_back({counters_.places()[place], counters_.counts_at(place)});
        }
        for (std::size_t event = 0; event < totals.size(); ++event) {
            if (const Error* problem = counters_.problem(event)) note_unsupported(taken.notes, *problem);
        }
        return taken;
    }

    // Events that lack for one reason share one note: the part of the cause after the name.
    static void note_unsupported(std::vector<std::string>& notes, const Error& problem) {
        const std::size_t name_end = problem.cause().rfind("': ");
        const std::string note =
            fmt::format("<not supported>: {}. {}", problem.cause().substr(name_end + 3), problem.remedy());
        if (std::find(notes.begin(), notes.end(), note) == notes.end()) notes.push_back(note);
    }

    const Settings& settings_;
    Interrupts& interrupts_;
    std::optional<Command> command_;
    Counters counters_;
    Clock::time_point started_;
    Clock::time_point last_taken_;
    bool counting_ = true;
};

}  // namespace

Measurement run_once(const Settings& settings, const std::vector<std::string>& command,
                     Interrupts& interrupts, const IntervalHandler& on_interval) {
    run_hook("--pre", settings.pre);
    Measurement measurement = Run(settings, command, interrupts).measure(on_interval);
    run_hook("--post", settings.post);
    return measurement;
}

}  // namespace prof::cli::stat
