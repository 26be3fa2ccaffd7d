#include <prof/symbolize.hpp>

#include <optional>
#include <unordered_set>

#include "symbolize/describer.hpp"
#include "symbolize/locate.hpp"

namespace prof {
namespace {

/// The binaries on disk that are the builds which a profile's modules name.
class MatchingBinaries {
public:
    MatchingBinaries(const Profile& profile, const BinarySearch& search)
        : profile_(profile), search_(search) {}

    /// Null if there is none.
    const binary::Binary* of(ModuleId id) {
        const auto [known, added] = binaries_.try_emplace(id);
        if (added) known->second = load(profile_.modules[id]);
        return known->second.get();
    }

private:
    std::unique_ptr<binary::Binary> load(const Module& module) const {
        // Without its binary at the time, a module's addresses are mere file offsets.
        const bool had_binary = module.symbols == Symbols::present || module.symbols == Symbols::stripped;
        if (module.kind != ModuleKind::user || !had_binary) return nullptr;
        const auto located = symbolize::locate_recorded(
            {.path = module.path, .build_id = module.build_id, .from_this_machine = true}, search_);
        auto binary = binary::Binary::load(located.image, located.debug_search);
        if (binary && module.build_id.empty() && binary->code_checksum() != module.checksum) return nullptr;
        return binary;
    }

    const Profile& profile_;
    const BinarySearch& search_;
    std::unordered_map<ModuleId, std::unique_ptr<binary::Binary>> binaries_;
};

}  // namespace

void complete_lines(Profile& profile, const BinarySearch& search) {
    MatchingBinaries binaries(profile, search);
    symbolize::LineFinder finder;
    std::optional<symbolize::Describer> describer;  // Costs a pass over the tables, and is seldom needed.
    for (std::uint32_t row = 0; row < profile.locations.size(); ++row) {
        const Location& location = profile.locations[LocationId{row}];
        const binary::Binary* binary = location.lines_pending ? binaries.of(location.module) : nullptr;
        if (binary == nullptr) continue;
        if (!describer) describer.emplace(profile);
        describer->set_lines(LocationId{row}, finder.find(binary->dwarf_image(), location.address));
    }
}

void complete_code(Profile& profile, std::span<const FunctionId> functions, const BinarySearch& search) {
    MatchingBinaries binaries(profile, search);
    symbolize::LineFinder finder;
    symbolize::Describer describer(profile);
    std::unordered_set<FunctionId> with_code;
    for (const FunctionCode& code : profile.code) with_code.insert(code.function);
    for (const FunctionId function : functions) {
        if (profile.functions[function].size == 0 || !with_code.insert(function).second) continue;
        if (const binary::Binary* binary = binaries.of(profile.functions[function].module)) {
            describer.add_code(function, *binary, finder);
        }
    }
}

}  // namespace prof
