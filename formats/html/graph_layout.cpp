#include "html/graph_layout.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/file.hpp"
#include "base/text.hpp"

namespace prof::formats::html {
namespace {

constexpr std::size_t most_by_self = 15;
constexpr std::size_t most_boxes = 40;
constexpr std::size_t most_extra_arrows = 25;
constexpr double least_share = 0.01;
constexpr double points_per_inch = 72;
constexpr std::uint32_t no_box = UINT32_MAX;
// As assets/call_graph.js draws a box.
constexpr double letter_width = 7.3;
constexpr double box_height = 42;
constexpr std::size_t fewest_letters = 21;
constexpr std::size_t most_letters = 30;

using Call = std::pair<std::uint32_t, std::uint32_t>;
using CallShare = std::pair<Call, double>;

/// Chooses what to draw. Its costs only rank: a page shows those that its script computes.
class GraphChooser {
public:
    GraphChooser(const Summary& summary, EventId event, const StackTree& tree, std::span<const NodeId> nodes,
                 std::size_t name_count)
        : nodes_(tree.nodes()), totals_(nodes_.size()), self_(name_count), entered_(name_count) {
        for (const SampleSum& sum : summary.sums) {
            if (sum.event != event) continue;
            NodeId node = nodes[index(sum.stack)];
            while (nodes_[node].inlined) node = nodes_[node].parent;
            totals_[index(node)] += static_cast<double>(sum.cost.period);
            self_[index(nodes_[node].name)] += static_cast<double>(sum.cost.period);
        }
        for (std::uint32_t number = nodes_.size() - 1; number > 0; --number) {
            const StackTree::Node& node = nodes_[NodeId{number}];
            totals_[index(node.parent)] += totals_[number];
            if (!node.inlined) entered_[index(node.name)] += totals_[number];
        }
        least_ = least_share * totals_[0];
    }

    std::vector<NameId> functions() const {
        std::vector<NameId> chosen;
        take_costliest(self_, most_by_self, chosen);
        take_costliest(entered_, most_boxes, chosen);
        return chosen;
    }

    /// Each function's costliest caller among the chosen, and then the costliest other calls.
    std::vector<CallShare> calls(std::span<const NameId> functions) const {
        std::vector<std::uint32_t> box_of(self_.size(), no_box);
        for (std::uint32_t box = 0; box < functions.size(); ++box) box_of[index(functions[box])] = box;
        std::map<Call, double> costs;
        std::vector<std::uint32_t> nearest(nodes_.size(), no_box);
        for (std::uint32_t number = 1; number < nodes_.size(); ++number) {
            const StackTree::Node& node = nodes_[NodeId{number}];
            const std::uint32_t caller = nearest[index(node.parent)];
            const std::uint32_t box = node.inlined ? no_box : box_of[index(node.name)];
            nearest[number] = box == no_box ? caller : box;
            if (box != no_box && caller != no_box && totals_[number] > 0)
                costs[{caller, box}] += totals_[number];
        }
        std::vector<CallShare> ranked(costs.begin(), costs.end());
        std::ranges::stable_sort(ranked, std::greater{}, &CallShare::second);
        std::vector<CallShare> chosen;
        std::vector<bool> has_caller(functions.size());
        std::size_t extra = 0;
        for (const auto& [call, cost] : ranked) {
            const bool is_first = call.first != call.second && !has_caller[call.second];
            if (is_first) has_caller[call.second] = true;
            if (is_first || (cost >= least_ && extra++ < most_extra_arrows))
                chosen.emplace_back(call, std::min(1.0, cost / totals_[0]));
        }
        return chosen;
    }

private:
    void take_costliest(const std::vector<double>& costs, std::size_t up_to,
                        std::vector<NameId>& chosen) const {
        std::vector<std::uint32_t> names(costs.size());
        std::iota(names.begin(), names.end(), 0);
        std::ranges::stable_sort(names, std::greater{}, [&](std::uint32_t name) { return costs[name]; });
        for (const std::uint32_t name : names) {
            if (chosen.size() >= up_to || costs[name] <= least_) break;
            if (std::ranges::count(chosen, NameId{name}) == 0) chosen.push_back(NameId{name});
        }
    }

    const Table<NodeId, StackTree::Node>& nodes_;
    std::vector<double> totals_;
    std::vector<double> self_;
    std::vector<double> entered_;
    double least_ = 0;
};

/// What `dot -Tplain` prints; empty if it cannot be run.
std::optional<std::string> run_dot(const std::string& graph) {
    const base::Descriptor input(memfd_create("graph", MFD_CLOEXEC));
    const base::Descriptor output(memfd_create("layout", MFD_CLOEXEC));
    if (!input || !output || !base::write_all(input.get(), graph.data(), graph.size())) return std::nullopt;
    lseek(input.get(), 0, SEEK_SET);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    const char* words[] = {"dot", "-Tplain", "-y", nullptr};
    pid_t child = 0;
    const int error = posix_spawnp(&child, "dot", &actions, nullptr, const_cast<char**>(words), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) return std::nullopt;
    TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
    lseek(output.get(), 0, SEEK_SET);
    return base::read_rest(output.get());
}

/// False unless the text is a whole layout of these boxes.
bool read_layout(std::string_view plain, GraphLayout& layout) {
    for (const std::string_view line : base::split(plain, '\n')) {
        const std::vector<std::string_view> words = base::split(line, ' ');
        const auto number = [&](std::size_t at) {
            return at < words.size() ? base::parse_number<std::size_t>(words[at]).value_or(SIZE_MAX)
                                     : SIZE_MAX;
        };
        const auto pixels = [&](std::size_t at) {
            return at < words.size() ? points_per_inch * base::parse_number<double>(words[at]).value_or(0)
                                     : 0;
        };
        if (words[0] == "stop") return true;
        if (words[0] == "graph") {
            layout.width = pixels(2);
            layout.height = pixels(3);
        } else if (words[0] == "node" && number(1) < layout.boxes.size()) {
            layout.boxes[number(1)].x = pixels(2);
            layout.boxes[number(1)].y = pixels(3);
        } else if (words[0] == "edge" && std::max(number(1), number(2)) < layout.boxes.size() &&
                   number(3) < words.size()) {
            const std::size_t label = 4 + 2 * number(3);
            GraphLayout::Arrow arrow{number(1), number(2), {}, pixels(label + 1), pixels(label + 2)};
            for (std::size_t at = 4; at < label; ++at) arrow.curve.push_back(pixels(at));
            layout.arrows.push_back(std::move(arrow));
        }
    }
    return false;
}

}  // namespace

GraphLayout lay_out_call_graph(const Summary& summary, EventId event, const StackTree& tree,
                               std::span<const NodeId> nodes, std::span<const std::string> labels) {
    const GraphChooser chooser(summary, event, tree, nodes, labels.size());
    const std::vector<NameId> functions = chooser.functions();
    // Graphviz is given sizes and no names, so nothing untrusted reaches it or comes back.
    std::string graph = fmt::format(
        "digraph {{ nodesep=0.25; ranksep=0.25; edge [label=\"000.0\", fontsize=12];\n"
        "node [shape=box, fixedsize=true, label=\"\", height={:.3f}];\n",
        box_height / points_per_inch);
    GraphLayout layout;
    for (const NameId name : functions) {
        const std::size_t letters = std::clamp(labels[index(name)].size(), fewest_letters, most_letters);
        const double width = letter_width * static_cast<double>(letters + 2);
        graph += fmt::format("{} [width={:.3f}];\n", layout.boxes.size(), width / points_per_inch);
        layout.boxes.push_back({.name = name, .width = width});
    }
    // Weights keep the hot path straight.
    for (const auto& [call, share] : chooser.calls(functions))
        graph += fmt::format("{} -> {} [weight={:.0f}];\n", call.first, call.second, 1 + 50 * share);
    const std::optional<std::string> plain = run_dot(graph + "}\n");
    if (!plain) {
        return {.problem =
                    "Graphviz's dot was not found when this page was written. Install it (Debian: "
                    "graphviz) and write the page again."};
    }
    if (read_layout(*plain, layout)) return layout;
    return {.problem = "Graphviz's dot failed when this page was written. Check that 'dot -V' runs."};
}

}  // namespace prof::formats::html
