#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/cursor.hpp"

namespace prof::recorder {

/// Reads one of the kernel's rings, or any memory laid out like one. Belongs to the reader thread.
class Ring {
public:
    /// `data`'s size is a power of two.
    Ring(perf_event_mmap_page& control, base::Bytes data) noexcept : control_(&control), data_(data) {}

    /// Hands over each record written so far, in one piece, and frees its room.
    void drain(const std::function<void(base::Bytes)>& take);

private:
    base::Bytes piece_together(std::uint64_t position, std::size_t size);

    perf_event_mmap_page* control_;
    base::Bytes data_;
    std::vector<std::uint8_t> straddler_;
};

}  // namespace prof::recorder
