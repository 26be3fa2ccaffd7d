#pragma once

#include <prof/profile.hpp>

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "binary/debug_info.hpp"

namespace prof::symbolize {

/// What it points to never changes or moves while the LineFinder lives.
struct Line {
    const binary::InlinedFunction* inlined = nullptr;
    const SourceFile* file = nullptr;
    std::uint32_t number = 0;
};
/// Innermost first.
using LineChain = std::vector<Line>;

/// The slow half of describing an address: it reads DWARF and source files, and touches no Profile, so that
/// it can run on a thread of its own.
class LineFinder {
public:
    using Image = std::shared_ptr<const binary::Image>;

    /// `image` holds the DWARF.
    LineChain find(const Image& image, std::uint64_t address);
    binary::DebugInfo& debug_info(const Image& image);

private:
    std::unordered_map<Image, binary::DebugInfo> debug_infos_;
    std::unordered_map<const std::string*, SourceFile> files_;
};

}  // namespace prof::symbolize
