#include "subcommands.hpp"

namespace prof::cli {

std::vector<Subcommand> all_subcommands() {
    return {stat_subcommand(),    record_subcommand(), report_subcommand(),  annotate_subcommand(),
            diff_subcommand(),    script_subcommand(), convert_subcommand(), list_subcommand(),
            memtest_subcommand(), calls_subcommand()};
}

}  // namespace prof::cli
