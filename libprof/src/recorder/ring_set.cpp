#include "recorder/ring_set.hpp"

#include <sys/ioctl.h>
#include <sys/mman.h>

#include <algorithm>

#include "kernel/refusal.hpp"
#include "recorder/sampling.hpp"

namespace prof::recorder {
namespace {

constexpr std::size_t usual_tracking_bytes = 256 << 10;

}  // namespace

MappedRing::MappedRing(std::string_view event, int cpu, Traffic traffic, std::size_t bytes)
    : cpu_(cpu), traffic_(traffic) {
    perf_event_attr attr = idle_attributes();
    attr.watermark = 1;
    attr.wakeup_watermark = traffic == Traffic::tracking ? 1 : static_cast<std::uint32_t>(bytes / 4);
    const kernel::Place place{0, cpu};
    kernel::Opened opened = kernel::open_event(attr, {}, place);
    if (!opened) throw kernel::explain_refusal(event, attr, place, opened);
    owner_ = std::move(opened.descriptor);

    const auto page = static_cast<std::size_t>(getpagesize());
    void* memory = mmap(nullptr, page + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, owner_.get(), 0);
    if (memory == MAP_FAILED) {
        error_ = errno;
        return;
    }
    memory_ = {static_cast<std::uint8_t*>(memory), page + bytes};
    ring_.emplace(*static_cast<perf_event_mmap_page*>(memory), memory_.subspan(page));
}

MappedRing::~MappedRing() {
    if (!memory_.empty()) munmap(memory_.data(), memory_.size());
}

RingSet::RingSet(std::string_view event, std::span<const int> tracking_cpus,
                 std::span<const int> sampling_cpus, std::size_t sample_bytes)
    : sample_bytes_(sample_bytes) {
    const auto page = static_cast<std::size_t>(getpagesize());
    std::size_t tracking_bytes = std::max(page, usual_tracking_bytes);
    for (;;) {
        int error = 0;
        const auto add = [&](std::span<const int> cpus, Traffic traffic, std::size_t bytes) {
            for (auto cpu = cpus.begin(); error == 0 && cpu != cpus.end(); ++cpu)
                error = rings_.emplace_back(event, *cpu, traffic, bytes).error();
        };
        add(tracking_cpus, Traffic::tracking, tracking_bytes);
        add(sampling_cpus, Traffic::samples, sample_bytes_);
        if (error == 0) return;
        rings_.clear();
        if ((error != EPERM && error != ENOMEM) || std::max(tracking_bytes, sample_bytes_) == page) {
            throw kernel::explain_ring_refusal(error, sample_bytes_);
        }
        sample_bytes_ = std::max(page, sample_bytes_ / 2);
        tracking_bytes = std::clamp(sample_bytes_ / 4, page, tracking_bytes);
    }
}

void RingSet::connect(int event, int cpu, Traffic traffic) const {
    const auto ring = std::find_if(rings_.begin(), rings_.end(), [&](const MappedRing& one) {
        return one.cpu() == cpu && one.traffic() == traffic;
    });
    if (ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor()) != 0) {
        throw base::system_error("cannot connect an event to its ring", errno);
    }
}

}  // namespace prof::recorder
