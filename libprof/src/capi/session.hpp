#pragma once

#include <prof/counters.hpp>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace prof::capi {

/// The counters that the environment asks for, behind <prof/self_profile.h> and the preloaded shim.
class Session {
public:
    /// Null if no event is chosen, or none is understood. Says on stderr what is wrong.
    static std::unique_ptr<Session> from_environment(const CounterOptions& options) noexcept;

    void start() noexcept;
    void snap() noexcept;
    void stop() noexcept;
    /// False once the host program has closed one of the descriptors.
    bool is_intact() const noexcept { return counters_.is_intact(); }

    /// The counts last taken. Allocates nothing, since _exit() may be called from a signal handler.
    std::string_view report() noexcept;
    /// Says on stderr which of those counts are estimates, and why any is unknown.
    void explain() const noexcept;

private:
    Session(std::span<const Event> events, const CounterOptions& options);

    Counters counters_;
    std::span<const Count> taken_;
    std::vector<std::string> labels_;
    std::string report_;
};

/// "prof: `message`" on stderr.
void warn(std::string_view message);

}  // namespace prof::capi
