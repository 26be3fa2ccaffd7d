#pragma once

#include <prof/analysis.hpp>

#include <ostream>

#include "report/findings.hpp"
#include "report/layout.hpp"

namespace prof::cli {

/// Without a percent limit in the request, leaves out as much as keeps the tree readable, and says so.
void write_tree(std::ostream& out, const Summary& summary, const FunctionNames& names, const Section& section,
                const ReportRequest& request, const TextStyle& style);

}  // namespace prof::cli
