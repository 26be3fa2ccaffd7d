#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/mapping.hpp"
#include "calls/functions.h"
#include "calls/mix.hpp"

namespace prof::calls {

enum class Caches { hot, cold };

/// A group's calls with their buffers. Hot calls all use the same few cache lines. Cold ones each have their
/// own, which are flushed from every cache first. Children forked later share the very same pages, so that no
/// variant is luckier in its memory than another.
class Replay {
public:
    Replay(CallKind kind, const CallGroup& group, Caches caches);

    /// The mean time of a call in ns, from the fastest of a few passes.
    double time(void* code) const;

private:
    struct Call {
        std::uint32_t first;  ///< An offset into the memory.
        std::uint32_t second;
        std::uint32_t size;
        std::uint32_t reach;
    };
    struct Plan {
        std::vector<Call> calls;
        std::size_t bytes = 0;
    };

    static Plan plan_hot(CallKind kind, const CallGroup& group);
    static Plan plan_cold(const CallGroup& group);
    void flush() const;
    double pass(void* code) const;

    CallKind kind_;
    Caches caches_;
    Plan plan_;
    base::Mapping memory_;
};

}  // namespace prof::calls
