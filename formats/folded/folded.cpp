#include <prof/formats/folded.hpp>
#include <prof/names.hpp>

#include <algorithm>
#include <ostream>

#include "stack_walk.hpp"
#include "strings.hpp"

namespace prof::formats {
namespace {

// Stacks merged by how they read, so that no line comes twice.
class TextTree {
public:
    static constexpr std::uint32_t top = 0;

    std::uint32_t word(const std::string& name) {
        std::string text = printable(name);
        std::replace(text.begin(), text.end(), ';', ':');
        return words_(text);
    }

    std::uint32_t child(std::uint32_t parent, std::uint32_t word) {
        return children_.intern(base::pair_key(parent, word), [&] {
            const auto node = static_cast<std::uint32_t>(nodes_.size());
            nodes_.push_back({word, top, std::exchange(nodes_[parent].first_child, node)});
            return node;
        });
    }

    void add(std::uint32_t node, std::uint64_t weight) { nodes_[node].weight += weight; }

    void write(std::ostream& out) const {
        struct Waiting {
            std::uint32_t node;
            std::size_t callers_length;
        };
        std::vector<Waiting> waiting;
        std::string line;
        const auto queue_children = [&](std::uint32_t parent) {
            const std::size_t first = waiting.size();
            for (auto node = nodes_[parent].first_child; node != top; node = nodes_[node].next_sibling) {
                waiting.push_back({node, line.size()});
            }
            std::sort(waiting.begin() + first, waiting.end(), [&](const Waiting& left, const Waiting& right) {
                return text(left.node) > text(right.node);
            });
        };
        for (queue_children(top); !waiting.empty() && out;) {
            const auto [node, callers_length] = waiting.back();
            waiting.pop_back();
            line.resize(callers_length);
            line += text(node);
            if (nodes_[node].weight != 0) out << line << ' ' << std::to_string(nodes_[node].weight) << '\n';
            line += ';';
            queue_children(node);
        }
    }

private:
    struct Node {
        std::uint32_t word = 0;
        std::uint32_t first_child = top;  // The top is nobody's child, so it also stands for none.
        std::uint32_t next_sibling = top;
        std::uint64_t weight = 0;
    };

    const std::string& text(std::uint32_t node) const { return words_.strings()[nodes_[node].word]; }

    StringTable words_;
    std::vector<Node> nodes_{1};
    base::IdMap<std::uint32_t> children_;
};

}  // namespace

void write_folded(std::ostream& out, const Summary& summary, EventId event, Inlines inlines) {
    const Profile& profile = summary.profile;
    const FunctionNames names(profile);
    TextTree tree;
    base::IdMap<std::uint32_t> function_words;
    const auto descend = [&](std::uint32_t node, FunctionId function) {
        return tree.child(node,
                          function_words.intern(index(function), [&] { return tree.word(names[function]); }));
    };
    std::vector<Frame> frames;
    const auto extend = [&](std::uint32_t node, const Stack& stack) {
        if (stack.parent == none<StackId> && is_truncated(stack.end)) node = descend(node, truncated_callers);
        frames.clear();
        append_frames(profile, stack.location, inlines, frames);
        for (std::size_t at = frames.size(); at-- > 0;) node = descend(node, frames[at].function);
        return node;
    };
    base::IdMap<std::uint32_t> thread_nodes;
    StackWalk walk(profile);
    for (const SampleSum& sum : summary.sums) {
        if (sum.event != event) continue;
        const std::uint32_t thread = thread_nodes.intern(index(sum.thread), [&] {
            return tree.child(TextTree::top, tree.word(profile.threads[sum.thread].name));
        });
        tree.add(walk.node_of(sum.stack, thread, extend), sum.cost.period);
    }
    tree.write(out);
}

}  // namespace prof::formats
