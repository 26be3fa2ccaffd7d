#pragma once

#include <optional>
#include <span>

namespace prof::cli::stat {

double mean(std::span<const double> values);
/// The standard error of the mean; 0 for fewer than two values.
double standard_error(std::span<const double> values);

/// How a measure moved between two commands, with a 95% confidence interval.
struct Change {
    double baseline = 0;     ///< Its mean.
    bool in_percent = true;  ///< Of the baseline; in the measure's own unit if that is 0.
    double estimate = 0;
    double margin = 0;  ///< Either side of the estimate.

    bool within_noise() const noexcept { return -margin <= estimate && estimate <= margin; }
};

/// From runs made in pairs, so that a drift which touches both cancels. Empty for fewer than two pairs.
std::optional<Change> compare(std::span<const double> before, std::span<const double> after);

}  // namespace prof::cli::stat
