#pragma once

#include <span>
#include <string>

#include "subcommand.hpp"

// Written at build time from the subcommands' own descriptions, so that they cannot fall behind.
namespace prof::cli {

std::string man_page(std::span<const Subcommand> subcommands);
std::string bash_completion(std::span<const Subcommand> subcommands);
std::string zsh_completion(std::span<const Subcommand> subcommands);

}  // namespace prof::cli
