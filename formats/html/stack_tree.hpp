#pragma once

#include <prof/analysis.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/id_map.hpp"

namespace prof::formats::html {

enum class NodeId : std::uint32_t {};

/// A row of a page's own table of functions, which starts with these two.
enum class NameId : std::uint32_t { all, truncated };

/// Stacks merged by function into one tree, from which the page's script draws every view.
class StackTree {
public:
    struct Node {
        NodeId parent = none<NodeId>;  ///< Lower than the node's own id; none for the root.
        NameId name = NameId::all;
        bool inlined = false;
        bool sampled = false;
    };

    StackTree() { nodes_.add({}); }

    /// Adds the summary's stacks and returns their nodes, by StackId. `names` is by FunctionId.
    std::vector<NodeId> add(const Summary& summary, std::span<const NameId> names, Inlines inlines);

    /// Appends the tree in the form that assets/tree.js reads. Returns, by NodeId, each sampled node's
    /// position among the sampled ones there.
    std::vector<std::uint32_t> encode(std::string& out) const;

    const Table<NodeId, Node>& nodes() const noexcept { return nodes_; }

private:
    NodeId child(NodeId parent, NameId name, bool inlined);
    std::vector<NodeId> preorder() const;

    Table<NodeId, Node> nodes_;
    base::IdMap<NodeId> children_;
};

/// Which stacks are sampled or are callers of sampled ones, by StackId.
std::vector<bool> stacks_in_use(const Summary& summary);

}  // namespace prof::formats::html
