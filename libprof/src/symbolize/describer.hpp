#pragma once

#include <prof/profile.hpp>

#include <map>
#include <tuple>
#include <unordered_map>

#include "binary/binary.hpp"
#include "symbolize/line_finder.hpp"

namespace prof::symbolize {

/// Enters lines, inlined functions and code into a profile, each once.
class Describer {
public:
    /// Reuses the rows that the profile already has.
    explicit Describer(Profile& profile);

    void set_lines(LocationId location, const LineChain& chain);
    /// The bytes of code added; 0 if the function's code cannot be read.
    std::size_t add_code(FunctionId function, const binary::Binary& binary, LineFinder& finder);

private:
    using FrameKey = std::tuple<FrameId, FunctionId, FileId, std::uint32_t>;
    struct FrameHash {
        std::size_t operator()(const FrameKey& key) const noexcept;
    };

    FrameId intern(const LineChain& chain, FunctionId real_function);
    FileId intern(const SourceFile* file);
    FunctionId intern(const binary::InlinedFunction& inlined, ModuleId module);

    Profile& profile_;
    std::unordered_map<FrameKey, FrameId, FrameHash> frames_;
    std::unordered_map<std::string, FileId> files_;
    std::map<std::pair<ModuleId, const binary::InlinedFunction*>, FunctionId> inlined_;
    std::map<std::pair<ModuleId, std::string>, FunctionId> inlined_before_;
};

}  // namespace prof::symbolize
