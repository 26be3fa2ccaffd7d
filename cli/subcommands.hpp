#pragma once

#include "subcommand.hpp"

namespace prof::cli {}  // namespace prof::cli
