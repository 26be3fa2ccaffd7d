#include "kernel/open.hpp"

#include <sys/syscall.h>

#include "events/attributes.hpp"

namespace prof::kernel {
namespace {

int system_call(perf_event_attr* attr, Place place) {
    return static_cast<int>(
        syscall(SYS_perf_event_open, attr, place.tid, place.cpu, place.leader, PERF_FLAG_FD_CLOEXEC));
}

// Takes a copy, since the kernel overwrites the size on E2BIG.
base::Descriptor try_open(perf_event_attr attr, Place place) {
    return base::Descriptor(open_call(&attr, place));
}

// EINVAL does not say which bit is at fault, so each is tried alone on an event that every kernel has.
template <class Use>
bool kernel_lacks(Use use) {
    perf_event_attr probe{.type = PERF_TYPE_SOFTWARE, .size = sizeof probe, .config = PERF_COUNT_SW_DUMMY};
    probe.disabled = probe.exclude_kernel = probe.exclude_hv = 1;
    use(probe);
    return !try_open(probe, {.tid = 0}) && errno == EINVAL;
}

bool drop_newer_feature(perf_event_attr& attr) {
    constexpr std::uint64_t format_lost = 1U << 4;  // PERF_FORMAT_LOST, which headers before 6.0 lack.
    if ((attr.read_format & format_lost) != 0 &&
        kernel_lacks([](auto& probe) { probe.read_format = format_lost; })) {
        attr.read_format &= ~format_lost;
    } else if (attr.build_id && kernel_lacks([](auto& probe) { probe.build_id = 1; })) {
        attr.build_id = 0;
    } else if ((attr.ksymbol || attr.bpf_event) && kernel_lacks([](auto& probe) { probe.bpf_event = 1; })) {
        attr.ksymbol = attr.bpf_event = 0;
    } else if ((attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT) != 0 &&
               kernel_lacks([](auto& probe) { probe.sample_type = PERF_SAMPLE_WEIGHT_STRUCT; })) {
        attr.sample_type ^= PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT;
    } else {
        return false;
    }
    return true;
}

bool is_bad_setting(int error) {
    return error == EINVAL || error == EOPNOTSUPP;
}

// Tries each precision that P allows, with and without exclude_guest: AMD's IBS and most uncore PMUs refuse
// that bit, and Apple's PMU demands it.
base::Descriptor open_as_pmu_allows(perf_event_attr& attr, const EventModifiers& modifiers, Place place) {
    for (perf_event_attr trial = attr;;) {
        if (base::Descriptor descriptor = try_open(trial, place)) {
            attr = trial;
            return descriptor;
        }
        if (is_bad_setting(errno) && trial.exclude_guest && !modifiers.host) {
            trial.exclude_guest = 0;
        } else if (modifiers.most_precise && trial.precise_ip > 0 &&
                   (is_bad_setting(errno) || errno == ENOENT)) {
            --trial.precise_ip;
            trial.exclude_guest = attr.exclude_guest;
        } else {
            return {};
        }
    }
}

Outcome classify(int error, perf_event_attr attr, const EventModifiers& modifiers, Place place) {
    if (error == ESRCH) return Outcome::task_gone;
    if (place.leader >= 0 && (error == EINVAL || error == E2BIG)) {
        attr.disabled = 1;
        if (open_as_pmu_allows(attr, modifiers, {place.tid, place.cpu})) return Outcome::group_too_big;
    }
    const bool lacking = error == ENOENT || error == ENODEV || error == ENXIO || is_bad_setting(error);
    return lacking ? Outcome::not_supported : Outcome::refused;
}

}  // namespace

OpenCall open_call = system_call;

Opened open_event(perf_event_attr& attr, const EventModifiers& modifiers, Place place) {
    perf_event_attr trial = attr;
    if (place.leader >= 0) trial.pinned = trial.exclusive = 0;
    Opened opened;
    while (true) {
        // Without this bit, call chains need the same permission as kernel samples.
        if (trial.exclude_kernel && (trial.sample_type & PERF_SAMPLE_CALLCHAIN) != 0) {
            trial.exclude_callchain_kernel = 1;
        }
        opened.descriptor = open_as_pmu_allows(trial, modifiers, place);
        if (opened.descriptor) {
            attr = trial;
            return opened;
        }
        const int error = errno;
        if (error == EACCES && !trial.exclude_kernel && !events::names_levels(modifiers)) {
            trial.exclude_kernel = trial.exclude_hv = 1;
            opened.fell_back_to_user = true;
        } else if (error != EINVAL || !drop_newer_feature(trial)) {
            opened.error = error;
            opened.outcome = classify(error, trial, modifiers, place);
            return opened;
        }
    }
}

}  // namespace prof::kernel
