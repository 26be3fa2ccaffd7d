#pragma once

#include "subcommand.hpp"

namespace prof::cli {

Subcommand stat_subcommand();
Subcommand list_subcommand();
Subcommand report_subcommand();
Subcommand annotate_subcommand();
Subcommand diff_subcommand();
Subcommand script_subcommand();
Subcommand convert_subcommand();

Subcommand record_subcommand();
Subcommand memtest_subcommand();
Subcommand calls_subcommand();

}  // namespace prof::cli
