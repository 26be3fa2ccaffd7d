#pragma once

#include <prof/analysis.hpp>

#include <vector>

#include "report/request.hpp"

namespace prof::cli {

/// A function with its direct callers and callees.
struct Neighbourhood {
    CallGraph::Node function;
    std::vector<CallGraph::Call> callers;
    std::vector<CallGraph::Call> callees;
};

/// What the text and JSON reports say about one event.
struct Section {
    EventId event{};
    std::vector<Row> rows;
    std::vector<Neighbourhood> functions;  ///< Those that --function names.
    std::vector<CallNode> tree;
    double tree_percent_limit = 0;
    std::uint32_t tree_most_depth = UINT32_MAX;
};

/// One for each selected event. Throws if --function names nothing that was sampled.
std::vector<Section> find_sections(const Summary& summary, const ReportRequest& request);

/// The summary's warnings, and those about sort keys that samples have no value for.
std::vector<Warning> report_warnings(const Summary& summary);

}  // namespace prof::cli
