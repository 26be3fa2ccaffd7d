#include "target.hpp"

namespace prof::cli {

std::vector<Option> with_target_options(std::vector<Option> options) {
    options.insert(options.end(),
                   {{"pid", 'p', "PIDS", "Attach to these running processes, with all their threads."},
                    {"tid", 't', "TIDS", "Attach to these running threads."},
                    {"all-cpus", 'a', "", "Measure whatever runs on any CPU."},
                    {"cpu", 'C', "CPUS", "Measure whatever runs on these CPUs, such as 0,2-5."}});
    return options;
}

Target read_target(const Arguments& arguments) {
    for (const std::string_view tasks : {"pid", "tid"}) {
        arguments.exclusive({tasks, "all-cpus"});
        arguments.exclusive({tasks, "cpu"});
    }
    return {.pids = arguments.numbers("pid"),
            .tids = arguments.numbers("tid"),
            .cpus = arguments.numbers("cpu"),
            .all_cpus = arguments.has("all-cpus")};
}

}  // namespace prof::cli
