#pragma once

#include <prof/profile.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace prof::cli::script {

/// Prints tracepoints' payloads as the kernel's format strings say. Loads libtraceevent.
class TracepointPrinter {
public:
    explicit TracepointPrinter(const Origin& origin);
    ~TracepointPrinter();

    /// The result is printable. `function` holds the sampled instruction.
    std::string print(const Profile& profile, EventId event, FunctionId function,
                      std::span<const std::uint8_t> payload);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace prof::cli::script
