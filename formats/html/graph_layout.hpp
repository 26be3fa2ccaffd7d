#pragma once

#include <prof/analysis.hpp>

#include <span>
#include <string>
#include <vector>

#include "html/stack_tree.hpp"

namespace prof::formats::html {

/// Positions alone, in pixels from the top left: the page's script fills in the costs of what is selected.
struct GraphLayout {
    struct Box {
        NameId name{};
        double x = 0;  ///< Of its centre.
        double y = 0;
        double width = 0;
    };
    struct Arrow {
        std::size_t from = 0;  ///< A position in `boxes`.
        std::size_t to = 0;
        std::vector<double> curve;  ///< x and y of a Bézier spline's points.
        double label_x = 0;
        double label_y = 0;
    };
    double width = 0;
    double height = 0;
    std::vector<Box> boxes;
    std::vector<Arrow> arrows;
    std::string problem;  ///< Why there is no layout, and the remedy.
};

/// The costliest real functions of one event and the calls between them, placed by Graphviz. `nodes` is by
/// StackId and `labels` by NameId.
GraphLayout lay_out_call_graph(const Summary& summary, EventId event, const StackTree& tree,
                               std::span<const NodeId> nodes, std::span<const std::string> labels);

}  // namespace prof::formats::html
