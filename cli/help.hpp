#pragma once

#include <span>
#include <string>

#include "subcommand.hpp"

namespace prof::cli {

std::string overview_help(std::span<const Subcommand> subcommands);
std::string subcommand_help(const Subcommand& subcommand);

}  // namespace prof::cli
