#include "stat/statistics.hpp"

#include <cmath>
#include <numeric>
#include <vector>

namespace prof::cli::stat {
namespace {

// Student's t for a two-sided 95% interval. Past the table, its series in 1/degrees is good to three
// decimals.
double critical_t(std::size_t degrees) {
    constexpr double few[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447};
    if (degrees <= std::size(few)) return few[degrees - 1];
    const auto n = static_cast<double>(degrees);
    return 1.95996 + (2.37227 + (2.82250 + (2.55585 + 1.58953 / n) / n) / n) / n;
}

}  // namespace

double mean(std::span<const double> values) {
    return values.empty()
               ? 0
               : std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double standard_error(std::span<const double> values) {
    if (values.size() < 2) return 0;
    const double centre = mean(values);
    double squares = 0;
    for (const double value : values) squares += (value - centre) * (value - centre);
    const auto n = static_cast<double>(values.size());
    return std::sqrt(squares / (n - 1) / n);
}

std::optional<Change> compare(std::span<const double> before, std::span<const double> after) {
    if (before.size() != after.size() || before.size() < 2) return std::nullopt;
    const double baseline = mean(before);
    // The error of a ratio of means, to first order, is that of after - ratio * before.
    const double ratio = baseline > 0 ? mean(after) / baseline : 1;
    std::vector<double> residuals(before.size());
    for (std::size_t run = 0; run < before.size(); ++run) residuals[run] = after[run] - ratio * before[run];
    const double unit = baseline > 0 ? 100 / baseline : 1;
    return Change{.baseline = baseline,
                  .in_percent = baseline > 0,
                  .estimate = (mean(after) - baseline) * unit,
                  .margin = critical_t(before.size() - 1) * standard_error(residuals) * unit};
}

}  // namespace prof::cli::stat
