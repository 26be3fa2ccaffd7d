#include "recorder/machine.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>
#include <ctime>

#include "base/text.hpp"
#include "kernel/system.hpp"

namespace prof::recorder {
namespace {

// Only the start: on a large machine the whole file takes many milliseconds.
std::string cpu_model() {
    std::string text(2048, '\0');
    const base::Descriptor file = base::open_for_reading("/proc/cpuinfo");
    text.resize(static_cast<std::size_t>(
        std::max<ssize_t>(0, base::read_some(file.get(), text.data(), text.size()))));
    std::string arm;
    for (std::string_view line : base::split(text, '\n')) {
        const std::string_view key = base::trim(base::take_until(line, ':'));
        if (key == "model name") return std::string(base::trim(line));
        if (key == "CPU implementer") arm = fmt::format("implementer {}", base::trim(line));
        if (key == "CPU part") return fmt::format("{}, part {}", arm, base::trim(line));
    }
    return {};
}

std::string command_line(const Target& target, const Command* command) {
    std::string line;
    if (target.has_cpus()) return target.cpus.empty() ? "(all CPUs)" : "(some CPUs)";
    if (command != nullptr && target.empty()) {
        for (const std::string& word : command->arguments()) line.append(word).append(" ");
    } else {
        const int id = !target.pids.empty()   ? target.pids.front()
                       : !target.tids.empty() ? target.tids.front()
                                              : getpid();
        line = base::read_file(fmt::format("/proc/{}/cmdline", id)).value_or("");
        std::replace(line.begin(), line.end(), '\0', ' ');
    }
    return std::string(base::trim(line));
}

// "55d0c0a00000-55d0c0a21000 r-xp 00002000 fe:00 1234    /usr/bin/sleep"
std::optional<wire::Map> parse_code_map(int pid, std::string_view line) {
    const auto number = [&](char end, int radix) {
        return base::parse_number<std::uint64_t>(base::take_until(line, end), radix).value_or(0);
    };
    wire::Map map{.pid = pid, .start = number('-', 16)};
    map.size = number(' ', 16) - map.start;
    if (base::take_until(line, ' ').find('x') == std::string_view::npos) return std::nullopt;
    map.offset = number(' ', 16);
    base::take_until(line, ' ');
    map.inode = number(' ', 10);
    map.path = base::trim(line);
    return map;
}

}  // namespace

Origin describe_origin(const Target& target, const Command* command) {
    utsname system{};
    uname(&system);
    return {command_line(target, command),
            "prof " PROF_VERSION,
            system.nodename,
            system.release,
            system.machine,
            cpu_model(),
            static_cast<std::uint32_t>(kernel::online_cpus().size()),
            std::time(nullptr)};
}

bool introduce_process(int pid, ingest::Ingest& ingest) {
    const std::vector<int> tids = kernel::threads_of(pid);
    for (const int tid : tids) {
        if (const std::string name = kernel::thread_name(tid); !name.empty())
            ingest.add_running_thread({pid, tid, name});
    }
    // A leader that has exited before its threads shows no maps.
    for (const int tid : tids) {
        const auto maps = base::read_file(fmt::format("/proc/{}/task/{}/maps", pid, tid));
        if (!maps && errno == EACCES) return false;
        if (!maps || maps->empty()) continue;
        for (const std::string_view line : base::split(*maps, '\n')) {
            if (const auto map = parse_code_map(pid, line)) ingest.add_running_map(*map);
        }
        break;
    }
    return true;
}

}  // namespace prof::recorder
