#include <prof/error.hpp>
#include <prof/events.hpp>

#include <cstdlib>

#include "events/sysfs.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    prof::events::sysfs_root() = "sysfs";  // Made with the seeds: hybrid and uncore PMUs, and tracepoints.
    try {
        const std::vector<prof::Event> events =
            prof::parse_events({reinterpret_cast<const char*>(data), size});
        if (events.empty() || events.front().grouped_with_previous) std::abort();
        for (const prof::Event& event : events) {
            if (event.name.empty() || event.encodings.empty() != (event.source != prof::EventSource::kernel))
                std::abort();
        }
    } catch (const prof::Error& error) {
        if (error.cause().empty()) std::abort();
    }
    return 0;
}
