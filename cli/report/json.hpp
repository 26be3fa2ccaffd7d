#pragma once

#include <prof/analysis.hpp>

#include <ostream>
#include <span>

#include "report/findings.hpp"

// The JSON of report and diff, whose members docs/report.md lists.
namespace prof::cli {

void write_json_report(std::ostream& out, const Summary& summary, std::span<const Section> sections,
                       const ReportRequest& request, std::span<const Warning> warnings);

void write_json_diff(std::ostream& out, const Summary& before, const Summary& after,
                     std::span<const Comparison> comparisons, std::span<const std::string> regressions);

}  // namespace prof::cli
