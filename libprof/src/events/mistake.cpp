#include "events/mistake.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/text.hpp"

namespace prof::events {
namespace {

// Insertions, deletions, changes, and swaps of neighbours.
std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> before_last(to.size() + 1), last(to.size() + 1), row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= from.size(); ++i) {
        before_last.swap(last);
        last.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= to.size(); ++j) {
            row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (from[i - 1] != to[j - 1])});
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
                row[j] = std::min(row[j], before_last[j - 2] + 1);
            }
        }
    }
    return row.back();
}

}  // namespace

Error Mistake::in(std::string_view text) const {
    constexpr std::size_t context = 40;
    const bool inside = std::greater_equal<>{}(part.data(), text.data()) &&
                        std::less_equal<>{}(part.data() + part.size(), text.data() + text.size());
    if (!inside || part == base::trim(text)) return {code, cause, remedy};

    const auto offset = static_cast<std::size_t>(part.data() - text.data());
    const std::size_t column = std::min(offset, context);
    const std::size_t width = std::clamp<std::size_t>(part.size(), 1, context);
    std::string excerpt(text.substr(offset - column, column + width + context));
    std::replace_if(
        excerpt.begin(), excerpt.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
    return {code, cause + "\n  " + excerpt + "\n  " + std::string(column, ' ') + std::string(width, '^'),
            remedy};
}

std::string suggestion(std::string_view word, const std::vector<std::string>& candidates) {
    const std::string lower = base::lower_case(word);
    std::size_t least = std::clamp<std::size_t>(word.size() / 3, 1, 4) + 1;
    std::string nearest;
    for (const std::string& candidate : candidates) {
        if (word.size() >= candidate.size() + least || candidate.size() >= word.size() + least) continue;
        const std::size_t distance = edit_distance(lower, base::lower_case(candidate));
        if (distance >= least) continue;
        least = distance;
        nearest = candidate;
    }
    return nearest.empty() ? "" : "Did you mean '" + nearest + "'? ";
}

}  // namespace prof::events
