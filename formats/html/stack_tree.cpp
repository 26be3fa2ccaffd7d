#include "html/stack_tree.hpp"

#include "html/payload.hpp"

namespace prof::formats::html {
namespace {

std::uint32_t label_of(NameId name, bool inlined) {
    return index(name) << 1 | (inlined ? 1 : 0);
}

std::vector<bool> sampled_stacks(const Summary& summary) {
    std::vector<bool> sampled(summary.profile.stacks.size());
    for (const SampleSum& sum : summary.sums) sampled[index(sum.stack)] = true;
    // A summary by branches has no sum for a sample without any.
    for (const StackId stack : summary.samples.stack) sampled[index(stack)] = true;
    return sampled;
}

}  // namespace

std::vector<bool> stacks_in_use(const Summary& summary) {
    std::vector<bool> used = sampled_stacks(summary);
    for (std::uint32_t number = summary.profile.stacks.size(); number-- > 0;) {
        const StackId parent = summary.profile.stacks[StackId{number}].parent;
        if (used[number] && parent != none<StackId>) used[index(parent)] = true;
    }
    return used;
}

NodeId StackTree::child(NodeId parent, NameId name, bool inlined) {
    return children_.intern(base::pair_key(parent, label_of(name, inlined)), [&] {
        return nodes_.add({parent, name, inlined});
    });
}

std::vector<NodeId> StackTree::add(const Summary& summary, std::span<const NameId> names, Inlines inlines) {
    const Profile& profile = summary.profile;
    const std::vector<bool> used = stacks_in_use(summary);
    const std::vector<bool> sampled = sampled_stacks(summary);
    std::vector<NodeId> node_of(used.size(), none<NodeId>);
    std::vector<Frame> frames;
    for (std::uint32_t number = 0; number < used.size(); ++number) {
        if (!used[number]) continue;
        const Stack& stack = profile.stacks[StackId{number}];
        NodeId node = stack.parent != none<StackId> ? node_of[index(stack.parent)]
                      : is_truncated(stack.end)     ? child(NodeId{0}, NameId::truncated, false)
                                                    : NodeId{0};
        frames.clear();
        append_frames(profile, stack.location, inlines, frames);
        for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame)
            node = child(node, names[index(frame->function)], frame != frames.rbegin());
        node_of[number] = node;
        if (sampled[number]) nodes_[node].sampled = true;
    }
    return node_of;
}

std::vector<NodeId> StackTree::preorder() const {
    std::vector<std::uint32_t> sizes(nodes_.size(), 1);
    for (std::uint32_t node = nodes_.size() - 1; node > 0; --node)
        sizes[index(nodes_[NodeId{node}].parent)] += sizes[node];
    std::vector<NodeId> order(nodes_.size());
    std::vector<std::uint32_t> next_child_at(nodes_.size(), 1);
    for (std::uint32_t node = 1; node < nodes_.size(); ++node) {
        std::uint32_t& at = next_child_at[index(nodes_[NodeId{node}].parent)];
        order[at] = NodeId{node};
        next_child_at[node] = at + 1;
        at += sizes[node];
    }
    return order;
}

// A function calls few others, so a node is named by its rank among the callees of its parent's function,
// which compresses to a few bits. Rank 0 introduces a new callee.
std::vector<std::uint32_t> StackTree::encode(std::string& out) const {
    std::string shapes;
    std::string ranks;
    std::string new_callees;
    base::IdMap<std::uint32_t> rank_of_call;
    std::vector<std::uint32_t> callee_counts;
    std::vector<std::uint32_t> positions(nodes_.size());
    std::uint32_t sampled = 0;
    NodeId previous{0};
    for (const NodeId id : preorder()) {
        if (id == NodeId{0}) continue;
        const Node& node = nodes_[id];
        std::uint64_t climbs = 0;
        for (; previous != node.parent; previous = nodes_[previous].parent) ++climbs;
        append_number(shapes, climbs << 1 | (node.sampled ? 1 : 0));
        if (node.sampled) positions[index(id)] = sampled++;
        previous = id;

        const NameId caller = nodes_[node.parent].name;
        const std::uint32_t label = label_of(node.name, node.inlined);
        if (index(caller) >= callee_counts.size()) callee_counts.resize(index(caller) + 1);
        bool is_new = false;
        const std::uint32_t rank = rank_of_call.intern(base::pair_key(caller, label), [&] {
            is_new = true;
            append_number(new_callees, label);
            return ++callee_counts[index(caller)];
        });
        append_number(ranks, is_new ? 0 : rank);
    }
    append_number(out, nodes_.size());
    append_number(out, sampled);
    for (const std::string* column : {&shapes, &ranks, &new_callees}) append_column(out, *column);
    return positions;
}

}  // namespace prof::formats::html
