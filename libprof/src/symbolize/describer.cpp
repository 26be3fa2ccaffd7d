#include "symbolize/describer.hpp"

#include <prof/names.hpp>

#include "base/id_map.hpp"
#include "binary/call_targets.hpp"

namespace prof::symbolize {
namespace {

constexpr std::uint64_t largest_function = 4 << 20;

}  // namespace

std::size_t Describer::FrameHash::operator()(const FrameKey& key) const noexcept {
    const auto& [caller, function, file, line] = key;
    return base::pair_key(caller, function) * 0x9e3779b97f4a7c15 ^ base::pair_key(file, line);
}

Describer::Describer(Profile& profile) : profile_(profile) {
    for (std::uint32_t row = 0; row < profile.files.size(); ++row)
        files_.emplace(profile.files[FileId{row}].path, FileId{row});
    for (std::uint32_t row = 0; row < profile.frames.size(); ++row) {
        const Frame& frame = profile.frames[FrameId{row}];
        frames_.emplace(FrameKey{frame.inlined_into, frame.function, frame.file, frame.line}, FrameId{row});
    }
    for (std::uint32_t row = 0; row < profile.functions.size(); ++row) {
        const Function& function = profile.functions[FunctionId{row}];
        if (function.kind == FunctionKind::inlined)
            inlined_before_[{function.module, function.symbol}] = FunctionId{row};
    }
}

FileId Describer::intern(const SourceFile* file) {
    if (file == nullptr) return none<FileId>;
    const auto [known, added] = files_.try_emplace(file->path);
    if (added) known->second = profile_.files.add(*file);
    return known->second;
}

FunctionId Describer::intern(const binary::InlinedFunction& inlined, ModuleId module) {
    const auto [known, added] = inlined_.try_emplace({module, &inlined});
    if (!added) return known->second;
    const auto before = inlined_before_.find({module, inlined.symbol});
    if (before != inlined_before_.end()) return known->second = before->second;
    return known->second = profile_.functions.add(
               {module, FunctionKind::inlined, 0, 0, inlined.symbol, demangle(inlined.symbol)});
}

FrameId Describer::intern(const LineChain& chain, FunctionId real_function) {
    const ModuleId module = profile_.functions[real_function].module;
    FrameId caller = none<FrameId>;
    for (auto line = chain.rbegin(); line != chain.rend(); ++line) {
        const FunctionId function = line->inlined != nullptr ? intern(*line->inlined, module) : real_function;
        const FileId file = intern(line->file);
        const auto [known, added] = frames_.try_emplace({caller, function, file, line->number});
        if (added) known->second = profile_.frames.add({function, file, line->number, caller});
        caller = known->second;
    }
    return caller;
}

void Describer::set_lines(LocationId id, const LineChain& chain) {
    Location& location = profile_.locations[id];
    location.frame = intern(chain, location.function);
    location.lines_pending = false;
    profile_.revised_locations.push_back(id);
}

std::size_t Describer::add_code(FunctionId id, const binary::Binary& binary, LineFinder& finder) {
    const std::uint64_t start = profile_.functions[id].address;
    FunctionCode code{id, binary.read_code(start, std::min(profile_.functions[id].size, largest_function))};
    if (code.bytes.empty()) return 0;
    if (const auto dwarf = binary.dwarf_image()) {
        for (const std::uint64_t address : finder.debug_info(dwarf).boundaries(start, code.bytes.size())) {
            const FrameId frame = intern(finder.find(dwarf, address), id);
            if (frame != (code.lines.empty() ? none<FrameId> : code.lines.back().frame))
                code.lines.push_back({address, frame});
        }
    }
    for (const auto& [address, symbol] : binary::call_targets(binary, start, code.bytes)) {
        code.targets.push_back({address, std::string(symbol)});
    }
    return profile_.code.emplace_back(std::move(code)).bytes.size();
}

}  // namespace prof::symbolize
