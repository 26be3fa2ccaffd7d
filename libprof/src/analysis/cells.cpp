#include "analysis/cells.hpp"

#include <fmt/core.h>
#include <linux/perf_event.h>

namespace prof::analysis {
namespace {

constexpr const char* unknown = "[unknown]";
constexpr const char* not_available = "N/A";

struct BitName {
    std::uint64_t bit;
    std::string_view name;
};

std::string any_of(std::uint64_t bits, std::initializer_list<BitName> names) {
    std::string text;
    for (const auto& [bit, name] : names) {
        if ((bits & bit) != 0) text.append(text.empty() ? "" : " or ").append(name);
    }
    return text;
}

std::string with_outcome(const std::string& place, bool hit, bool miss) {
    if (place.empty() && !hit && !miss) return not_available;
    const std::string_view outcome = hit ? "hit" : miss ? "miss" : "";
    return fmt::format("{}{}{}", place, place.empty() || outcome.empty() ? "" : " ", outcome);
}

// The values of mem_lvl_num; the later ones are newer than some kernels' headers.
std::string_view numbered_level(std::uint64_t number) {
    constexpr std::string_view names[16] = {"",    "L1",  "L2",       "L3",  "L4",  "L2 MHB",
                                            "MSC", "L0",  "uncached", "CXL", "I/O", "any cache",
                                            "LFB", "RAM", "PMEM",     ""};
    return names[number & 15];
}

// Kernels give the level as a number, as the older bits, or as both.
std::string memory_level(std::uint64_t source) {
    const std::uint64_t bits = source >> PERF_MEM_LVL_SHIFT;
    std::string place(numbered_level(source >> PERF_MEM_LVLNUM_SHIFT));
    if (place.empty()) {
        place = any_of(bits, {{PERF_MEM_LVL_L1, "L1"},
                              {PERF_MEM_LVL_LFB, "LFB"},
                              {PERF_MEM_LVL_L2, "L2"},
                              {PERF_MEM_LVL_L3, "L3"},
                              {PERF_MEM_LVL_LOC_RAM, "RAM"},
                              {PERF_MEM_LVL_REM_RAM1, "remote RAM (1 hop)"},
                              {PERF_MEM_LVL_REM_RAM2, "remote RAM (2 hops)"},
                              {PERF_MEM_LVL_REM_CCE1, "remote cache (1 hop)"},
                              {PERF_MEM_LVL_REM_CCE2, "remote cache (2 hops)"},
                              {PERF_MEM_LVL_IO, "I/O"},
                              {PERF_MEM_LVL_UNC, "uncached"}});
    } else if ((source >> PERF_MEM_REMOTE_SHIFT & PERF_MEM_REMOTE_REMOTE) != 0) {
        place = "remote " + place;
    }
    return with_outcome(place, (bits & PERF_MEM_LVL_HIT) != 0, (bits & PERF_MEM_LVL_MISS) != 0);
}

std::string tlb_access(std::uint64_t source) {
    const std::uint64_t bits = source >> PERF_MEM_TLB_SHIFT;
    const std::string place = any_of(bits, {{PERF_MEM_TLB_L1, "L1"},
                                            {PERF_MEM_TLB_L2, "L2"},
                                            {PERF_MEM_TLB_WK, "walker"},
                                            {PERF_MEM_TLB_OS, "fault"}});
    return with_outcome(place, (bits & PERF_MEM_TLB_HIT) != 0, (bits & PERF_MEM_TLB_MISS) != 0);
}

std::string snoop_result(std::uint64_t source) {
    constexpr unsigned width = 5;  // Of mem_snoop, which mem_snoopx continues.
    const std::uint64_t bits = (source >> PERF_MEM_SNOOP_SHIFT & ((1U << width) - 1)) |
                               (source >> PERF_MEM_SNOOPX_SHIFT & 3) << width;
    const std::string text = any_of(bits, {{PERF_MEM_SNOOP_NONE, "None"},
                                           {PERF_MEM_SNOOP_HIT, "Hit"},
                                           {PERF_MEM_SNOOP_MISS, "Miss"},
                                           {PERF_MEM_SNOOP_HITM, "HitM"},
                                           {1U << width, "Fwd"},
                                           {2U << width, "Peer"}});
    return text.empty() ? not_available : text;
}

}  // namespace

std::uint64_t Column::code_value(const Location& location, const Frame& frame) const {
    switch (key_) {
        case SortKey::dso:
        case SortKey::dso_from:
        case SortKey::dso_to:
            return index(location.module);
        case SortKey::inlined:
            return index(names_.canonical(frame.function));
        case SortKey::srcfile:
            return index(frame.file);
        case SortKey::srcline:
        case SortKey::srcline_from:
        case SortKey::srcline_to:
            return base::pair_key(frame.file, frame.line);
        default:
            return index(location.function);
    }
}

std::uint64_t Column::branch_value(LocationId end) const {
    const Location& location = summary_.profile.locations[end];
    return code_value(location,
                      location.frame == none<FrameId> ? Frame{} : summary_.profile.frames[location.frame]);
}

std::uint64_t Column::sample_value(const SampleSum& sum) const {
    const SampleDetail& detail = summary_.details[sum.detail];
    switch (key_) {
        case SortKey::pid:
            return summary_.profile.threads[sum.thread].pid;
        case SortKey::tid:
            return summary_.profile.threads[sum.thread].tid;
        case SortKey::cpu:
            return detail.cpu;
        case SortKey::data_address:
            return detail.data_address;
        case SortKey::data_cacheline:
            return detail.data_address & -cacheline_size;
        case SortKey::data_page:
            return detail.data_address & -page_size;
        case SortKey::memory_level:
        case SortKey::tlb:
        case SortKey::snoop:
            return detail.data_source;
        case SortKey::latency:
            return detail.weight;
        case SortKey::dso_from:
        case SortKey::symbol_from:
        case SortKey::srcline_from:
            return branch_value(detail.branch.from);
        case SortKey::dso_to:
        case SortKey::symbol_to:
        case SortKey::srcline_to:
            return branch_value(detail.branch.to);
        case SortKey::mispredict:
            return detail.branch.mispredicted ? 'Y' : detail.branch.predicted ? 'N' : 0;
        case SortKey::branch_cycles:
            return detail.branch.cycles;
        default:
            return index(sum.thread);
    }
}

Cell Column::describe(std::uint64_t value) const {
    const Profile& profile = summary_.profile;
    const auto low = static_cast<std::uint32_t>(value);
    switch (key_) {
        case SortKey::comm:
            return {profile.threads[ThreadId{low}].name};
        case SortKey::pid:
        case SortKey::tid:
        case SortKey::cpu:
            return {std::to_string(static_cast<std::int32_t>(low))};
        case SortKey::dso:
        case SortKey::dso_from:
        case SortKey::dso_to:
            return {profile.modules[ModuleId{low}].name};
        case SortKey::symbol:
        case SortKey::inlined:
        case SortKey::symbol_from:
        case SortKey::symbol_to:
            return {names_[FunctionId{low}], FunctionId{low}};
        case SortKey::srcfile:
            return {FileId{low} == none<FileId> ? unknown : profile.files[FileId{low}].path};
        case SortKey::srcline:
        case SortKey::srcline_from:
        case SortKey::srcline_to: {
            const FileId file{static_cast<std::uint32_t>(value >> 32)};
            return {file == none<FileId> ? unknown : fmt::format("{}:{}", profile.files[file].path, low)};
        }
        case SortKey::data_address:
        case SortKey::data_cacheline:
        case SortKey::data_page:
            return {fmt::format("{:#x}", value)};
        case SortKey::memory_level:
            return {memory_level(value)};
        case SortKey::tlb:
            return {tlb_access(value)};
        case SortKey::snoop:
            return {snoop_result(value)};
        case SortKey::mispredict:
            return {value == 0 ? not_available : std::string(1, static_cast<char>(value))};
        case SortKey::latency:
        case SortKey::branch_cycles:
            break;
    }
    return {std::to_string(value)};
}

std::uint32_t Column::number(std::uint64_t value) {
    return by_value_.intern(value, [&] {
        Cell cell = describe(value);
        const auto next = static_cast<std::uint32_t>(cells_.size());
        const std::uint32_t found =
            cell.function != none<FunctionId> ? next : by_text_.try_emplace(cell.text, next).first->second;
        if (found == next) cells_.push_back(std::move(cell));
        return found;
    });
}

}  // namespace prof::analysis

std::string_view prof::sort_key_name(SortKey key) noexcept {
    constexpr std::string_view names[] = {
        "comm",        "pid",       "tid",          "cpu",        "dso",        "symbol",
        "inline",      "srcfile",   "srcline",      "daddr",      "dcacheline", "page",
        "mem",         "tlb",       "snoop",        "latency",    "dso_from",   "dso_to",
        "symbol_from", "symbol_to", "srcline_from", "srcline_to", "mispredict", "cycles"};
    static_assert(std::size(names) == sort_key_count);
    return names[static_cast<std::size_t>(key)];
}
