#pragma once

#include <prof/analysis.hpp>
#include <prof/annotate.hpp>

#include <cstdint>
#include <span>
#include <string>

#include "html/stack_tree.hpp"

namespace prof::formats::html {

/// A page keeps times as ticks since the first sample.
struct Clock {
    explicit Clock(const SampleBatch& samples);

    std::uint64_t start = 0;
    std::uint64_t tick_ns = 1;
    std::uint64_t ticks = 0;  ///< One more than the last sample's; 0 if times were not recorded.
};

/// Appends every sample in the form that assets/samples.js reads. `nodes` is by StackId; `positions` is from
/// StackTree::encode().
void encode_samples(std::string& out, const Summary& summary, const Annotation& annotation,
                    const Clock& clock, std::span<const NodeId> nodes,
                    std::span<const std::uint32_t> positions);

}  // namespace prof::formats::html
