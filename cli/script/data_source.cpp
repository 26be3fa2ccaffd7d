#include "data_source.hpp"

#include <linux/perf_event.h>

#include <string_view>

#include "base/text.hpp"

namespace prof::cli::script {
namespace {

/// `names` has one for each bit, from the lowest.
std::string bit_names(std::uint64_t bits, std::string_view names, std::string_view separator = " or ") {
    std::string text;
    for (; !names.empty(); bits >>= 1) {
        const std::string_view name = base::take_until(names, ',');
        if ((bits & 1) != 0 && !name.empty()) text.append(text.empty() ? "" : separator).append(name);
    }
    return text;
}

std::string or_unknown(const std::string& text) {
    return text.empty() ? "N/A" : text;
}

/// Levels and TLBs share their first three bits.
std::string outcome(std::uint64_t bits) {
    return bit_names(bits, ", hit, miss", "");
}

std::string level(const perf_mem_data_src& source) {
    std::string text = source.mem_remote != 0 ? "Remote " : "";
    constexpr std::string_view hops[] = {
        "",    "core, same node ", "node, same socket ", "socket, same board ", "board ", "N/A ", "N/A ",
        "N/A "};
    text += hops[source.mem_hops];
    std::string places =
        source.mem_hops != 0
            ? ""
            : bit_names(source.mem_lvl,
                        "N/A,,,L1,LFB/MAB,L2,L3,Local RAM,Remote RAM (1 hop),Remote RAM (2 hops),"
                        "Remote Cache (1 hop),Remote Cache (2 hops),I/O,Uncached");
    if (source.mem_lvl_num != 0) {
        places += places.empty() ? "" : " or ";
        places += bit_names(1 << source.mem_lvl_num,
                            ",L1,L2,L3,L4,L5,L6,L7,L8,CXL,I/O,Any cache,LFB/MAB,RAM,PMEM,N/A");
    }
    return or_unknown(text + places) + outcome(source.mem_lvl);
}

}  // namespace

std::string describe_data_source(std::uint64_t value) {
    perf_mem_data_src source{};
    source.val = value;
    const std::uint64_t operation = source.mem_op & (0 - source.mem_op);
    const std::uint64_t lock = source.mem_lock;
    const std::uint64_t blocked = (source.mem_blk & PERF_MEM_BLK_NA) != 0 ? 0 : source.mem_blk;
    return "|OP " + (operation == 0 ? "No" : bit_names(operation, "N/A,LOAD,STORE,PFETCH,EXEC")) + "|LVL " +
           level(source) + "|SNP " +
           or_unknown(
               bit_names(source.mem_snoop | source.mem_snoopx << 5, "N/A,None,Hit,Miss,HitM,Fwd,Peer")) +
           "|TLB " + or_unknown(bit_names(source.mem_dtlb, "N/A,,,L1,L2,Walker,Fault")) +
           outcome(source.mem_dtlb) + "|LCK " +
           ((lock & PERF_MEM_LOCK_NA) != 0 ? "N/A"
            : lock != 0                    ? "Yes"
                                           : "No") +
           "|BLK  " + or_unknown(bit_names(blocked, ",Data,Addr", " "));
}

}  // namespace prof::cli::script
