#include <linux/hw_breakpoint.h>
#include <prof/error.hpp>
#include <prof/events.hpp>

#include <boost/test/unit_test.hpp>

#include "events/attributes.hpp"
#include "events/parse.hpp"
#include "fake_sysfs.hpp"

using prof::Event;
using prof::parse_events;

namespace {

perf_event_attr attr_of(std::string_view text) {
    const Event event = parse_events(text).at(0);
    return prof::events::attributes_of(event, event.encodings.at(0));
}

std::string names_of(const std::vector<Event>& events) {
    std::string names;
    for (const Event& event : events) names += (event.grouped_with_previous ? "+" : " ") + event.name;
    return names;
}

void check_refused(std::string_view text, std::string_view expected) {
    std::string message;
    try {
        parse_events(text);
    } catch (const prof::Error& error) {
        message = error.what();
    }
    BOOST_TEST(message.find(expected) != std::string::npos, text << " gave: " << message);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(events, FakeSysfs)

// The numbers are those of perf_event_open(2).
BOOST_AUTO_TEST_CASE(generic_names_and_their_aliases) {
    const std::tuple<const char*, std::uint32_t, std::uint64_t> cases[] = {
        {"cpu-cycles", 0, 0},
        {"branches", 0, 4},
        {"branch-misses", 0, 5},
        {"idle-cycles-backend", 0, 8},
        {"cs", 1, 3},
        {"major-faults", 1, 6},
        {"L1-dcache-load-misses", 3, 0x10000},
        {"l1d-write-miss", 3, 0x10100},
        {"LLC-prefetches", 3, 0x202},
        {"Data-TLB-misses", 3, 0x10003},
        {"branch-load-misses", 3, 0x10005},
        {"node-stores", 3, 0x106},
        {"r1a8", 4, 0x1a8},
        {"r0xC0", 4, 0xc0},
    };
    for (const auto& [name, type, config] : cases) {
        const perf_event_attr attr = attr_of(name);
        BOOST_TEST((attr.type == type && attr.config == config), name);
    }
    check_refused("iTLB-stores", "unknown event");
    BOOST_TEST((parse_events("user_time")[0].source == prof::EventSource::user_time));
}

BOOST_AUTO_TEST_CASE(modifiers) {
    const auto excluded = [](const char* text) {
        const perf_event_attr attr = attr_of(text);
        return std::string(attr.exclude_user, 'u') + std::string(attr.exclude_kernel, 'k') +
               std::string(attr.exclude_hv, 'h') + std::string(attr.exclude_guest, 'G') +
               std::string(attr.exclude_host, 'H') + std::string(attr.exclude_idle, 'I');
    };
    BOOST_TEST(excluded("cycles") == "G");
    BOOST_TEST(excluded("cycles:u") == "khG");
    BOOST_TEST(excluded("cycles:kh") == "uG");
    BOOST_TEST(excluded("cycles:G") == "H");
    BOOST_TEST(excluded("cycles:GHI") == "I");
    BOOST_TEST(excluded("{cycles:k,cs}:u") == "hG");
    BOOST_TEST((attr_of("cycles:pp").precise_ip == 2));
    BOOST_TEST((attr_of("cycles:P").precise_ip == 3));
    BOOST_TEST((attr_of("cycles:D").pinned == 1));
    BOOST_TEST(parse_events("{cycles,cs}:S")[1].modifiers.sample_read);
    BOOST_TEST(parse_events("{cycles,cs}:W")[0].modifiers.weak_group);
}

BOOST_AUTO_TEST_CASE(lists_as_people_type_them) {
    BOOST_TEST(names_of(parse_events("cs,{cycles,instructions},pair{faults,cs}:u")) ==
               " cs cycles+instructions faults+cs");
    BOOST_TEST(names_of(parse_events(" CS , Page-Faults\r\n\r\n{ cycles:u , l1-dcache-loads },")) ==
               " cs page-faults cycles:u+L1-dcache-loads");
    BOOST_TEST(names_of(parse_events("cycles/period=7,name='a,b/c'/u,cs")) == " a,b/c cs");
    BOOST_TEST(attr_of("cycles/period=0x10/").sample_period == 16U);
    BOOST_TEST((attr_of("cycles/freq=99/").freq == 1));
}

BOOST_AUTO_TEST_CASE(breakpoints) {
    const perf_event_attr write = attr_of("mem:0x1000/8:w:u,cs");
    BOOST_TEST((write.type == PERF_TYPE_BREAKPOINT && write.bp_addr == 0x1000 && write.bp_len == 8));
    BOOST_TEST((write.bp_type == HW_BREAKPOINT_W && write.exclude_kernel));
    BOOST_TEST((attr_of("mem:4096").bp_type == HW_BREAKPOINT_RW && attr_of("mem:4096").bp_len == 4));
    BOOST_TEST(attr_of("mem:4096:x").bp_len == sizeof(long));
    BOOST_TEST((attr_of("mem:4096:u").exclude_kernel == 1));
}

BOOST_AUTO_TEST_CASE(intel_hybrid) {
    add_intel_hybrid();
    const Event cycles = parse_events("cycles").at(0);
    BOOST_REQUIRE(cycles.encodings.size() == 2U);
    BOOST_TEST(
        (cycles.encodings[0].config == 10ULL << 32 && cycles.encodings[0].cpus == std::vector{4, 5, 6, 7}));
    BOOST_TEST((cycles.encodings[1].config == 4ULL << 32 && cycles.encodings[1].type == PERF_TYPE_HARDWARE));
    BOOST_TEST(attr_of("r1a8").type == 10U);
    BOOST_TEST(attr_of("cpu_atom/LLC-loads/").config == (10ULL << 32 | 2));
    BOOST_TEST(parse_events("cpu/event=0xc4/")[0].encodings.size() == 2U);

    const perf_event_attr loads = attr_of("cpu_core/ldlat=30,mem-loads,inv,cmask=2/pp");
    BOOST_TEST(
        (loads.type == 4 && loads.config == 0x028001cd && loads.config1 == 30 && loads.precise_ip == 2));

    const std::vector<Event> group = parse_events("{cycles,faults,mem-loads}");
    const auto placements = prof::events::placements_of(group);
    BOOST_REQUIRE(placements.size() == 2U);
    BOOST_TEST((placements[0].runs_on(5) && !placements[0].runs_on(0)));
    BOOST_TEST((placements[0].encodings[1] != nullptr && placements[0].encodings[2] == nullptr));
    BOOST_TEST(placements[1].encodings[2]->pmu == "cpu_core");

    const Event reads = parse_events("imc/cas_count_read/").at(0);
    BOOST_REQUIRE(reads.encodings.size() == 2U);
    BOOST_TEST(
        (reads.encodings[1].type == 21 && reads.encodings[1].config == 0x304 && reads.encodings[1].uncore));
    BOOST_TEST((reads.unit == "MiB" && reads.scale == 64.0 / (1 << 20)));
}

BOOST_AUTO_TEST_CASE(amd) {
    add_amd();
    BOOST_TEST(attr_of("cpu/event=0x28f,umask=3/").config == 0x20000038fULL);
    BOOST_TEST(attr_of("cycles").config == 0U);
    BOOST_TEST(attr_of("ibs_op//").type == 11U);
    BOOST_TEST(attr_of("ibs_op/cnt_ctl=1/").config == 1U << 19);
    const Event energy = parse_events("power/energy-pkg/").at(0);
    BOOST_TEST((energy.unit == "Joules" && energy.encodings[0].cpus == std::vector{0, 64}));
    check_refused("cpu/event=0x1000/", "largest value is 0xfff");
    check_refused("cpu/umsk=1/", "Did you mean 'umask'?");
    check_refused("powr/energy-pkg/", "Did you mean 'power'?");
}

BOOST_AUTO_TEST_CASE(arm) {
    add_arm();
    BOOST_TEST((attr_of("INST_RETIRED:u").type == 8 && attr_of("inst_retired").config == 8));
    BOOST_TEST(attr_of("armv8_pmuv3_0/cpu_cycles,long,rdpmc/").config1 == 3U);
    BOOST_TEST(attr_of("armv8_pmuv3/r11/").config == 0x11U);
    BOOST_TEST(parse_events("cpu_cycles")[0].encodings.size() == 1U);
    BOOST_TEST(attr_of("arm_cmn/watchpoint_up,wp_val=5/").config2 == 5U);
    check_refused("arm_cmn/watchpoint_up/", "needs a value for 'wp_val'");
    check_refused("armv8_pmuv3_0/cpu_cycles,inst_retired/", "are two events");
}

BOOST_AUTO_TEST_CASE(tracepoints) {
    write("kernel/tracing/events/sched/enable", "0");
    write("kernel/tracing/events/sched/sched_switch/id", "316");
    write("kernel/tracing/events/sched/sched_switch/format", "name: sched_switch");
    write("kernel/tracing/events/sched/sched_wakeup/id", "318");
    BOOST_TEST(names_of(parse_events("{sch*:*:k}")) == " sched:sched_switch:k+sched:sched_wakeup:k");
    BOOST_TEST(attr_of("sched:sched_wakeup/period=2/").config == 318U);
    BOOST_TEST(parse_events("sched:sched_switch")[0].tracepoint_format == "name: sched_switch\n");
    check_refused("sched:sched_swich", "Did you mean 'sched:sched_switch'?");
    check_refused("sched:x*", "unknown event");
}

BOOST_AUTO_TEST_CASE(mistakes_are_pointed_at) {
    check_refused("cs,cylces,faults", "\n  cs,cylces,faults\n     ^^^^^^\nDid you mean 'cycles'?");
    check_refused("cycles:ux", "unknown modifier 'x'\n  cycles:ux\n          ^\n");
    check_refused("cycles:pppp", "highest precision");
    check_refused("cycles:", "must follow the colon");
    check_refused("{cycles,cs", "not closed");
    check_refused("{cycles,{cs}}", "do not nest");
    check_refused("cycles}", "closes no group");
    check_refused("{}", "group is empty");
    check_refused(" , ", "is empty");
    check_refused("cycles/period=1", "not closed");
    check_refused("cycles/period=x/", "takes a number");
    check_refused("cycles/overwrite/", "'overwrite' is not supported");
    check_refused("mem:main", "not an address");
    check_refused("mem:8:wx", "either execution or data");
    check_refused(std::string(2 << 20, 'x'), "longer than 1 MiB");

    std::vector<prof::Error> skipped;
    BOOST_TEST(names_of(prof::events::parse("cs,{bogus,faults,cycles},cycles:z", &skipped)) ==
               " cs faults+cycles");
    BOOST_TEST(skipped.size() == 2U);
}

BOOST_AUTO_TEST_CASE(user_space_names_parse_again) {
    add_amd();
    for (const char* name :
         {"cycles", "cycles:pp", "cpu/event=1/", "cpu/event=1/p", "mem:8:w", "mem:8/4", "mem:8:w:p"}) {
        BOOST_TEST((attr_of(prof::events::user_space_name(name)).exclude_kernel == 1), name);
    }
}

BOOST_AUTO_TEST_SUITE_END()
