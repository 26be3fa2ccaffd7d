#pragma once

#include "subcommand.hpp"

namespace prof::cli {

Subcommand stat_subcommand();
Subcommand list_subcommand();

}  // namespace prof::cli
