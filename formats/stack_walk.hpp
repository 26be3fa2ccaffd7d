#pragma once

#include <prof/profile.hpp>

#include <cstdint>
#include <vector>

#include "base/id_map.hpp"

namespace prof::formats {

/// Copies stacks into another format's tree of frames, each shared run of callers only once.
class StackWalk {
public:
    explicit StackWalk(const Profile& profile) : profile_(profile) {}

    /// The node of a stack below `root`, which may be none. `extend(node, stack)` adds the frames of the
    /// stack's own location below a node.
    template <class Extend>
    std::uint32_t node_of(StackId stack, std::uint32_t root, Extend extend) {
        std::uint32_t node = none<std::uint32_t>;
        for (; stack != none<StackId>; stack = profile_.stacks[stack].parent) {
            node = nodes_.find(base::pair_key(root, stack));
            if (node != none<std::uint32_t>) break;
            missing_.push_back(stack);
        }
        if (node == none<std::uint32_t>) node = root;
        for (; !missing_.empty(); missing_.pop_back()) {
            node = nodes_.intern(base::pair_key(root, missing_.back()),
                                 [&] { return extend(node, profile_.stacks[missing_.back()]); });
        }
        return node;
    }

private:
    const Profile& profile_;
    base::IdMap<std::uint32_t> nodes_;
    std::vector<StackId> missing_;
};

}  // namespace prof::formats
