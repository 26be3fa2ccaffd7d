#pragma once

#include <prof/events.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"

namespace prof::events {

/// The kernel's tracepoints, as tracefs lists them.
class Tracepoints {
public:
    /// Throws Error if they cannot be looked up.
    Tracepoints();

    /// Each "system:name" that matches; both parts may have wildcards.
    std::vector<std::string> names(std::string_view system = "*", std::string_view name = "*") const;
    Event event(const std::string& name) const;

private:
    base::Descriptor private_mount_;
    std::string folder_;
};

}  // namespace prof::events
