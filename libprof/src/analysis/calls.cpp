#include <prof/analysis.hpp>

#include <algorithm>
#include <tuple>

#include "analysis/label_tree.hpp"

namespace prof {
namespace {

using namespace analysis;

// Adding one makes truncated_callers label 0.
Label label_of(FunctionId function) {
    return index(function) + 1;
}

FunctionId function_of(Label label) {
    return FunctionId{label - 1};
}

struct Shape {
    Inlines inlines = Inlines::show;
    bool canonical = false;
    bool fold_recursion = false;
    std::optional<FunctionId> root;  // Drops the frames outside this function, and the stacks without it.
};

// An event's stacks, from the callers' side.
struct FunctionTree {
    FunctionTree(const Summary& summary, EventId event, const FunctionNames& names, const Shape& shape) {
        const auto descend = [&](NodeId node, FunctionId function) {
            const FunctionId canonical = names.canonical(function);
            if (node == no_node && shape.root) {
                return canonical == *shape.root ? tree.child(node, label_of(canonical)) : no_node;
            }
            if (node != no_node && shape.fold_recursion &&
                names.canonical(function_of(tree.label(node))) == canonical) {
                recursive.resize(tree.size());
                recursive[node] = true;
                return node;
            }
            return tree.child(node, label_of(shape.canonical ? canonical : function));
        };
        const std::vector<SampleSum> sums = sums_of(summary, event);
        std::vector<Frame> frames;
        const auto nodes = place_stacks(summary.profile, sums, [&](NodeId node, const Stack& stack) {
            if (stack.parent == none<StackId> && is_truncated(stack.end))
                node = descend(node, truncated_callers);
            frames.clear();
            append_frames(summary.profile, stack.location, shape.inlines, frames);
            for (std::size_t at = frames.size(); at-- > 0;) node = descend(node, frames[at].function);
            return node;
        });
        self = self_costs(tree, sums, nodes);
        recursive.resize(tree.size());
    }

    LabelTree tree;
    std::vector<Cost> self;
    std::vector<bool> recursive;
};

// Writes a tree out depth first, without recursion. `Payload` is what it takes to find a node's children.
template <class Payload>
class Outline {
public:
    Outline(const FunctionNames& names, const CallTreeOptions& options) : names_(names), options_(options) {}

    void offer(const CallNode& node, Payload payload) {
        if (node.total.period >= options_.least_period) waiting_.emplace_back(node, std::move(payload));
    }

    // `offer_children(payload, depth)` offers the children of a node.
    template <class OfferChildren>
    std::vector<CallNode> write(OfferChildren offer_children) {
        std::vector<CallNode> nodes;
        sort_siblings(0);
        while (!waiting_.empty()) {
            const Waiting next = std::move(waiting_.back());
            waiting_.pop_back();
            nodes.push_back(next.first);
            const std::size_t first_child = waiting_.size();
            if (next.first.depth < options_.most_depth) offer_children(next.second, next.first.depth + 1);
            sort_siblings(first_child);
        }
        return nodes;
    }

private:
    using Waiting = std::pair<CallNode, Payload>;

    void sort_siblings(std::size_t first) {
        std::sort(waiting_.begin() + first, waiting_.end(), [&](const Waiting& one, const Waiting& other) {
            const CallNode &left = one.first, &right = other.first;
            return std::tie(left.total.period, names_[right.function], right.function) <
                   std::tie(right.total.period, names_[left.function], left.function);
        });
    }

    const FunctionNames& names_;
    const CallTreeOptions& options_;
    std::vector<Waiting> waiting_;  // The next to be written is last.
};

std::vector<CallNode> from_callers(const FunctionTree& stacks, const FunctionNames& names,
                                   const CallTreeOptions& options) {
    const std::vector<Cost> total = stacks.tree.totals(stacks.self);
    const Children children(stacks.tree);
    Outline<NodeId> outline(names, options);
    const auto offer_siblings = [&](NodeId node, std::uint32_t depth) {
        for (; node != no_node; node = children.next[node]) {
            const FunctionId function = function_of(stacks.tree.label(node));
            outline.offer({function, depth, stacks.self[node], total[node], stacks.recursive[node]},
                          children.first[node]);
        }
    };
    offer_siblings(children.first_root, 0);
    return outline.write(offer_siblings);
}

// Samples on their way up the callers' tree.
struct Climber {
    NodeId node;
    Cost cost;
};
using Climbers = std::vector<Climber>;

std::vector<CallNode> from_callees(const FunctionTree& stacks, const FunctionNames& names, std::size_t labels,
                                   const CallTreeOptions& options) {
    const LabelTree& tree = stacks.tree;
    Outline<Climbers> outline(names, options);
    std::vector<std::uint32_t> group_of(labels, none<std::uint32_t>);
    const auto offer_groups = [&](const Climbers& climbers, std::uint32_t depth) {
        std::vector<std::pair<CallNode, Climbers>> groups;
        for (const Climber& climber : climbers) {
            std::uint32_t& group = group_of[tree.label(climber.node)];
            if (group == none<std::uint32_t>) {
                group = static_cast<std::uint32_t>(groups.size());
                groups.push_back({{function_of(tree.label(climber.node)), depth}, {}});
            }
            auto& [node, onwards] = groups[group];
            node.total += climber.cost;
            if (depth == 0) node.self += climber.cost;
            node.recursive = node.recursive || stacks.recursive[climber.node];
            if (tree.parent(climber.node) != no_node)
                onwards.push_back({tree.parent(climber.node), climber.cost});
        }
        for (auto& [node, onwards] : groups) {
            group_of[label_of(node.function)] = none<std::uint32_t>;
            outline.offer(node, std::move(onwards));
        }
    };

    Climbers climbers;
    if (!options.start) {
        for (NodeId node = 0; node < tree.size(); ++node) {
            if (stacks.self[node].samples != 0) climbers.push_back({node, stacks.self[node]});
        }
        offer_groups(climbers, 0);
        return outline.write(offer_groups);
    }

    CallNode root{names.canonical(*options.start)};
    const std::vector<Cost> total = tree.totals(stacks.self);
    std::vector<bool> inside(tree.size());
    for (NodeId node = 0; node < tree.size(); ++node) {
        const NodeId parent = tree.parent(node);
        const bool called_inside = parent != no_node && inside[parent];
        const bool is_start = names.canonical(function_of(tree.label(node))) == root.function;
        inside[node] = called_inside || is_start;
        if (is_start) root.self += stacks.self[node];
        if (!is_start || called_inside) continue;
        root.total += total[node];
        root.recursive = root.recursive || stacks.recursive[node];
        if (parent != no_node) climbers.push_back({parent, total[node]});
    }
    if (root.total.samples != 0) outline.offer(root, std::move(climbers));
    return outline.write(offer_groups);
}

std::vector<CallGraph::Call> calls_in(const FunctionTree& stacks) {
    const LabelTree& tree = stacks.tree;
    Pairs calls;
    std::vector<Label> call_of(tree.size());
    for (NodeId node = 0; node < tree.size(); ++node) {
        const NodeId parent = tree.parent(node);
        call_of[node] = calls.number(parent == no_node ? none<Label> : tree.label(parent), tree.label(node));
    }
    const std::vector<Cost> total = tree.totals(stacks.self);
    const std::vector<bool> outermost = tree.outermost(call_of);
    std::vector<Cost> costs(calls.size());
    for (NodeId node = 0; node < tree.size(); ++node) {
        if (outermost[node]) costs[call_of[node]] += total[node];
    }
    std::vector<CallGraph::Call> found;
    for (std::uint32_t call = 0; call < calls.size(); ++call) {
        const auto [caller, callee] = calls[call];
        if (caller != none<Label>) found.push_back({function_of(caller), function_of(callee), costs[call]});
    }
    return found;
}

}  // namespace

std::vector<CallNode> call_tree(const Summary& summary, EventId event, const CallTreeOptions& options) {
    const FunctionNames names(summary.profile);
    Shape shape{.inlines = options.inlines, .fold_recursion = options.fold_recursion};
    if (options.side == CallTreeOptions::Side::callees) {
        const std::size_t labels = summary.profile.functions.size() + 1;
        return from_callees(FunctionTree(summary, event, names, shape), names, labels, options);
    }
    if (options.start) shape.root = names.canonical(*options.start);
    return from_callers(FunctionTree(summary, event, names, shape), names, options);
}

CallGraph call_graph(const Summary& summary, EventId event, Inlines inlines) {
    const FunctionNames names(summary.profile);
    const FunctionTree stacks(summary, event, names, {.inlines = inlines, .canonical = true});
    CallGraph graph{.calls = calls_in(stacks)};
    const auto costs = costs_by_label(stacks.tree, stacks.self, summary.profile.functions.size() + 1);
    for (Label label = 0; label < costs.size(); ++label) {
        const auto& [self, total] = costs[label];
        if (total.samples != 0) graph.nodes.push_back({function_of(label), self, total});
    }
    std::stable_sort(graph.nodes.begin(), graph.nodes.end(), [](const auto& left, const auto& right) {
        return left.total.period > right.total.period;
    });
    std::stable_sort(graph.calls.begin(), graph.calls.end(), [](const auto& left, const auto& right) {
        return left.cost.period > right.cost.period;
    });
    return graph;
}

}  // namespace prof
