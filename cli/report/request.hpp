#pragma once

#include <prof/analysis.hpp>

#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"

namespace prof::cli {

enum class Format { text, json, csv, folded, html, pprof, firefox, dot };

/// --format, or else what the name given to --output implies.
Format parse_format(const Arguments& arguments);
/// --output, or empty. Throws if that is one of the inputs.
std::string output_path(const Arguments& arguments, std::span<const std::string> inputs);

/// What `prof report` was asked to show.
struct ReportRequest {
    explicit ReportRequest(const Arguments& arguments);

    /// Whether the output shows source lines or inlined functions.
    bool needs_lines() const;
    bool counts_branches() const;
    bool has_table() const noexcept { return format == Format::json || (!tree_side && !function); }

    Format format;
    std::vector<SortKey> keys;
    bool default_keys;
    std::optional<bool> children;  ///< Order by total, or hide totals.
    std::optional<double> percent_limit;
    bool relative;  ///< Shares are of what passes the filters.
    Inlines inlines;
    bool full_names;
    std::optional<CallTreeOptions::Side> tree_side;
    std::optional<std::uint32_t> most_frames;
    std::optional<std::string> function;
};

}  // namespace prof::cli
