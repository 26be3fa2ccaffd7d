#pragma once

#include <string>
#include <string_view>

namespace prof::analysis {

/// The name with `replacement` for each list of template arguments, brackets included.
std::string replace_arguments(std::string_view name, std::string_view replacement);

}  // namespace prof::analysis
