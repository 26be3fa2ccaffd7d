#pragma once

#include <cstdint>
#include <deque>
#include <span>

#include "base/file.hpp"
#include "recorder/ring.hpp"

namespace prof::recorder {

/// Maps and tasks have rings of their own, so that a flood of samples cannot crowd them out, and so that each
/// can wake the reader at once.
enum class Traffic { tracking, samples };

/// A mapped ring. It belongs to an idle event of our own, which outlives every profiled thread.
class MappedRing {
public:
    /// A refusal to open is thrown in the name of `event`, the user's. Check error() for the mapping.
    MappedRing(std::string_view event, int cpu, Traffic traffic, std::size_t bytes);
    MappedRing(const MappedRing&) = delete;
    ~MappedRing();

    int cpu() const noexcept { return cpu_; }
    Traffic traffic() const noexcept { return traffic_; }
    int descriptor() const noexcept { return owner_.get(); }
    /// mmap's errno, or 0.
    int error() const noexcept { return error_; }
    Ring& ring() noexcept { return *ring_; }

private:
    int cpu_;
    Traffic traffic_;
    base::Descriptor owner_;
    std::span<std::uint8_t> memory_;
    std::optional<Ring> ring_;
    int error_ = 0;
};

class RingSet {
public:
    /// Halves the rings until they fit the limit on locked memory. `sample_bytes` is a power of two.
    RingSet(std::string_view event, std::span<const int> tracking_cpus, std::span<const int> sampling_cpus,
            std::size_t sample_bytes);

    std::size_t sample_bytes() const noexcept { return sample_bytes_; }
    /// Sends an event's records to its CPU's ring.
    void connect(int event, int cpu, Traffic traffic) const;
    std::deque<MappedRing>& rings() noexcept { return rings_; }

private:
    std::deque<MappedRing> rings_;
    std::size_t sample_bytes_;
};

}  // namespace prof::recorder
