#pragma once

#include <prof/analysis.hpp>

#include <cstdint>
#include <span>
#include <vector>

#include "base/id_map.hpp"

namespace prof::analysis {

/// What a tree tells frames apart by: a function, a source line, a table's row. Labels count up from 0.
using Label = std::uint32_t;
using NodeId = std::uint32_t;
inline constexpr NodeId no_node = none<NodeId>;

/// Numbers pairs from 0, in the order of their first use.
class Pairs {
public:
    struct Pair {
        std::uint32_t first;
        std::uint32_t second;
    };

    std::uint32_t number(std::uint32_t first, std::uint32_t second) {
        return numbers_.intern(base::pair_key(first, second), [&] { return append(first, second); });
    }
    /// A new number, which number() will never give.
    std::uint32_t append(std::uint32_t first, std::uint32_t second) {
        pairs_.push_back({first, second});
        return size() - 1;
    }
    Pair operator[](std::uint32_t number) const noexcept { return pairs_[number]; }
    std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(pairs_.size()); }

private:
    base::IdMap<std::uint32_t> numbers_;
    std::vector<Pair> pairs_;
};

/// Stacks merged wherever their frames have the same labels. A parent's id is lower than its child's, so one
/// loop replaces recursion, and the work follows the nodes rather than the stacks times their depth.
class LabelTree {
public:
    /// `parent` is no_node for a root.
    NodeId child(NodeId parent, Label label) { return nodes_.number(parent, label); }
    /// Like child(), but merges only a label's repeats. Much faster, where only costs by label are wanted.
    NodeId below(NodeId parent, Label label) {
        return parent != no_node && nodes_[parent].second == label ? parent : nodes_.append(parent, label);
    }
    NodeId parent(NodeId node) const noexcept { return nodes_[node].first; }
    Label label(NodeId node) const noexcept { return nodes_[node].second; }
    std::uint32_t size() const noexcept { return nodes_.size(); }

    /// Each node's cost with that of all below it.
    std::vector<Cost> totals(std::vector<Cost> self) const;
    /// Whether no ancestor of a node has its label. To count only those nodes counts a sample once per label.
    std::vector<bool> outermost() const;
    /// The same with another label for each node.
    std::vector<bool> outermost(std::span<const Label> labels) const;

private:
    Pairs nodes_;
};

/// A tree's children, as linked lists.
struct Children {
    explicit Children(const LabelTree& tree);

    NodeId first_root = no_node;
    std::vector<NodeId> first;
    std::vector<NodeId> next;
};

std::vector<SampleSum> sums_of(const Summary& summary, EventId event);

/// The node of each stack in use, indexed by StackId. `extend(node, stack)` gives the node of a stack from
/// that of its parent, or from no_node.
template <class Extend>
std::vector<NodeId> place_stacks(const Profile& profile, std::span<const SampleSum> sums, Extend extend) {
    std::vector<bool> used(profile.stacks.size());
    for (const SampleSum& sum : sums) {
        for (StackId id = sum.stack; id != none<StackId> && !used[index(id)];
             id = profile.stacks[id].parent) {
            used[index(id)] = true;
        }
    }
    std::vector<NodeId> nodes(profile.stacks.size(), no_node);
    for (std::uint32_t row = 0; row < profile.stacks.size(); ++row) {
        const Stack& stack = profile.stacks[StackId{row}];
        if (used[row])
            nodes[row] = extend(stack.parent == none<StackId> ? no_node : nodes[index(stack.parent)], stack);
    }
    return nodes;
}

/// The cost of the samples that end at each node.
std::vector<Cost> self_costs(const LabelTree& tree, std::span<const SampleSum> sums,
                             std::span<const NodeId> nodes);

struct SelfAndTotal {
    Cost self;
    Cost total;
};

/// Indexed by label.
std::vector<SelfAndTotal> costs_by_label(const LabelTree& tree, const std::vector<Cost>& self,
                                         std::size_t labels);

}  // namespace prof::analysis
