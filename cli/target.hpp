#pragma once

#include <prof/target.hpp>

#include <vector>

#include "arguments.hpp"
#include "subcommand.hpp"

namespace prof::cli {

/// The options with -p, -t, -a and -C added.
std::vector<Option> with_target_options(std::vector<Option> options);

/// Empty if none of those options was given.
Target read_target(const Arguments& arguments);

}  // namespace prof::cli
