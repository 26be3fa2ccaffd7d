#include <prof/analysis.hpp>
#include <prof/error.hpp>

#include <algorithm>
#include <tuple>

#include "analysis/cells.hpp"
#include "analysis/filter.hpp"
#include "analysis/label_tree.hpp"
#include "base/percent.hpp"

namespace prof {
namespace {

using namespace analysis;

// A row is a context (the cells that hold for a whole sample) and a label (those that hold for one frame).
// Both are lists of cells, numbered as pairs of a shorter list and one more cell.
class Tabulator {
public:
    Tabulator(const Summary& summary, std::span<const SortKey> keys)
        : profile_(summary.profile), names_(profile_), filter_(summary.filter, profile_, keys) {
        for (const SortKey key : keys) {
            columns_.emplace_back(summary, names_, key);
            if (key == SortKey::inlined || key == SortKey::srcfile || key == SortKey::srcline) {
                inlines_ = Inlines::show;
            }
        }
    }

    void add(const std::vector<SampleSum>& sums) {
        spans_.resize(profile_.locations.size());
        const auto nodes = place_stacks(profile_, sums, [&](NodeId node, const Stack& stack) {
            for (const Label label : labels_at(stack.location)) node = tree_.below(node, label);
            return node;
        });
        outermost_ = tree_.outermost();
        below_.resize(tree_.size());
        reached_.resize(tree_.size());

        std::vector<std::vector<Leaf>> by_context;
        for (const SampleSum& sum : sums) {
            const std::uint32_t context = context_of(sum);
            if (context >= by_context.size()) by_context.resize(context + 1);
            by_context[context].push_back({nodes[index(sum.stack)], sum.cost});
        }
        for (std::uint32_t context = 0; context < by_context.size(); ++context)
            charge(context, by_context[context]);
    }

    std::vector<Row> rows() const {
        std::vector<Row> rows;
        rows.reserve(row_numbers_.size());
        for (std::uint32_t number = 0; number < row_numbers_.size(); ++number) {
            auto [context, label] = row_numbers_[number];
            // Callers that the filter does not name stay in the stacks, but get no row.
            if (costs_[number].self.samples == 0 && !passes_[label]) continue;
            Row row{std::vector<Cell>(columns_.size()), costs_[number].self, costs_[number].total};
            for (std::size_t at = columns_.size(); at-- > 0;) {
                const bool code = is_code_key(columns_[at].key());
                std::uint32_t& list = code ? label : context;
                const auto [shorter, cell] = (code ? labels_ : contexts_)[list];
                row.cells[at] = columns_[at][cell];
                list = shorter;
            }
            rows.push_back(std::move(row));
        }
        return rows;
    }

private:
    struct Leaf {
        NodeId node;
        Cost cost;
    };
    struct Span {
        std::uint32_t start = 0;
        std::uint32_t size = 0;
    };

    static std::uint32_t empty_list(Pairs& lists) { return lists.number(none<std::uint32_t>, 0); }

    std::uint32_t context_of(const SampleSum& sum) {
        return known_contexts_.intern(base::pair_key(sum.thread, sum.detail), [&] {
            std::uint32_t context = empty_list(contexts_);
            for (Column& column : columns_) {
                if (!is_code_key(column.key())) context = contexts_.number(context, column.cell_of(sum));
            }
            return context;
        });
    }

    // Outermost first.
    std::span<const Label> labels_at(LocationId location) {
        Span& span = spans_[index(location)];
        if (span.size == 0) {
            frames_.clear();
            append_frames(profile_, location, inlines_, frames_);
            span = {static_cast<std::uint32_t>(spanned_.size()), static_cast<std::uint32_t>(frames_.size())};
            for (std::size_t at = frames_.size(); at-- > 0;)
                spanned_.push_back(label_of(location, frames_[at]));
        }
        return std::span(spanned_).subspan(span.start, span.size);
    }

    Label label_of(LocationId location, const Frame& frame) {
        Label label = empty_list(labels_);
        for (Column& column : columns_) {
            if (!is_code_key(column.key())) continue;
            label = labels_.number(label, column.cell_at(profile_.locations[location], frame));
        }
        passes_.resize(labels_.size());
        if (filter_.passes(location)) passes_[label] = true;
        return label;
    }

    SelfAndTotal& cost_of(std::uint32_t context, NodeId node) {
        const std::uint32_t number = row_numbers_.number(context, tree_.label(node));
        costs_.resize(row_numbers_.size());
        return costs_[number];
    }

    // Visits only the nodes that this context reaches, since there may be thousands of contexts.
    void charge(std::uint32_t context, std::span<const Leaf> leaves) {
        std::vector<NodeId> parents_first;
        for (const Leaf& leaf : leaves) {
            cost_of(context, leaf.node).self += leaf.cost;
            below_[leaf.node] += leaf.cost;
            const std::size_t known = parents_first.size();
            for (NodeId node = leaf.node; node != no_node && !reached_[node]; node = tree_.parent(node)) {
                reached_[node] = true;
                parents_first.push_back(node);
            }
            std::reverse(parents_first.begin() + known, parents_first.end());
        }
        for (std::size_t at = parents_first.size(); at-- > 0;) {
            const NodeId node = parents_first[at];
            const Cost total = std::exchange(below_[node], {});
            reached_[node] = false;
            if (outermost_[node]) cost_of(context, node).total += total;
            if (tree_.parent(node) != no_node) below_[tree_.parent(node)] += total;
        }
    }

    const Profile& profile_;
    FunctionNames names_;
    CodeFilter filter_;
    std::vector<Column> columns_;
    Inlines inlines_ = Inlines::hide;

    Pairs contexts_;
    base::IdMap<std::uint32_t> known_contexts_;
    Pairs labels_;
    std::vector<bool> passes_;  // By label.
    std::vector<Span> spans_;   // By location, into spanned_.
    std::vector<Label> spanned_;
    std::vector<Frame> frames_;

    LabelTree tree_;
    std::vector<bool> outermost_;
    std::vector<bool> reached_;
    std::vector<Cost> below_;

    Pairs row_numbers_;
    std::vector<SelfAndTotal> costs_;
};

bool comes_first(const Row& left, const Row& right) {
    const auto costs = [](const Row& row) {
        return std::tie(row.self.period, row.total.period, row.self.samples);
    };
    if (costs(left) != costs(right)) return costs(left) > costs(right);
    return std::lexicographical_compare(left.cells.begin(), left.cells.end(), right.cells.begin(),
                                        right.cells.end(), [](const Cell& one, const Cell& other) {
                                            return std::tie(one.text, one.function) <
                                                   std::tie(other.text, other.function);
                                        });
}

}  // namespace

std::vector<Row> tabulate(const Summary& summary, EventId event, std::span<const SortKey> keys,
                          const TableOptions& options) {
    for (const SortKey key : keys) {
        if (key == SortKey::comm || is_code_key(key) ||
            std::count(summary.keys.begin(), summary.keys.end(), key) != 0)
            continue;
        throw Error(ErrorCode::invalid_argument,
                    "the summary was made without the key " + std::string(sort_key_name(key)),
                    "Add it to SummaryOptions::keys.");
    }
    const std::vector<SampleSum> sums = sums_of(summary, event);
    if (sums.empty()) return {};
    Tabulator tabulator(summary, keys);
    tabulator.add(sums);
    std::vector<Row> rows = tabulator.rows();
    const auto cost = [&](const Row& row) { return options.by_total ? row.total.period : row.self.period; };
    std::erase_if(rows, [&](const Row& row) {
        return base::percent(cost(row), summary.events[event].unfiltered.period) < options.least_percent;
    });
    std::sort(rows.begin(), rows.end(), [&](const Row& left, const Row& right) {
        return cost(left) != cost(right) ? cost(left) > cost(right) : comes_first(left, right);
    });
    return rows;
}

}  // namespace prof
