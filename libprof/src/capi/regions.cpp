#include <prof/prof.h>
#include <prof/regions.hpp>

#include "capi/status.hpp"

using prof::capi::guarded;
using prof::capi::misuse;

struct prof_regions : prof::Regions {
    using Regions::Regions;
};

prof_status prof_regions_open(const char* events, prof_regions** regions) {
    if (regions != nullptr) *regions = nullptr;
    if (events == nullptr || regions == nullptr) return misuse("prof_regions_open was given a null pointer");
    return guarded([&] { *regions = new prof_regions(events); });
}

void prof_regions_close(prof_regions* regions) {
    delete regions;
}

prof_status prof_region_begin(prof_regions* regions, const char* name) {
    if (regions == nullptr || name == nullptr) return misuse("prof_region_begin was given a null pointer");
    return guarded([&] { regions->begin(name); });
}

prof_status prof_region_end(prof_regions* regions) {
    if (regions == nullptr) return misuse("prof_region_end was given a null pointer");
    return regions->end() ? PROF_OK : misuse("this thread has no region to end");
}

prof_status prof_regions_report(const prof_regions* regions, prof_report_format format, char** text) {
    if (text != nullptr) *text = nullptr;
    if (regions == nullptr || text == nullptr) return misuse("prof_regions_report was given a null pointer");
    if (format != PROF_TABLE && format != PROF_JSON) return misuse("the report's format is unknown");
    return guarded([&] {
        const prof::RegionReport report = regions->report();
        *text = prof::capi::copy_for_c(format == PROF_JSON ? report.json() : report.table());
    });
}
