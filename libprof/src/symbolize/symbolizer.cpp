#include <prof/names.hpp>
#include <prof/symbolize.hpp>

#include "base/text.hpp"
#include "binary/debug_info.hpp"
#include "symbolize/function_name.hpp"
#include "symbolize/locate.hpp"

namespace prof {

struct Symbolizer::State {
    std::string name;
    std::unique_ptr<binary::Binary> binary;
    std::optional<binary::DebugInfo> debug_info;
};

Symbolizer::Symbolizer(const std::string& path, const BinarySearch& search)
    : state_(std::make_unique<State>()) {
    const auto image = binary::Image::open(search.symfs + path);
    if (!image) throw base::system_error("cannot read '" + search.symfs + path + "'", errno);
    state_->name = base::base_name(path);
    state_->binary = binary::Binary::load(image, {path, search.symfs, search.build_id_cache});
    if (!state_->binary) {
        throw Error(ErrorCode::bad_format, "'" + path + "' is not an ELF file",
                    "Name an executable or a shared library.");
    }
}

Symbolizer::Symbolizer(Symbolizer&&) noexcept = default;
Symbolizer& Symbolizer::operator=(Symbolizer&&) noexcept = default;
Symbolizer::~Symbolizer() = default;

std::vector<SourcePosition> Symbolizer::resolve(std::uint64_t address) {
    if (!state_->debug_info) state_->debug_info.emplace(state_->binary->dwarf_image());
    std::vector<SourcePosition> positions;
    for (const binary::Position& position : state_->debug_info->positions(address)) {
        positions.push_back({position.inlined != nullptr ? demangle(position.inlined->symbol) : "",
                             position.file != nullptr ? *position.file : "", position.line});
    }
    if (positions.empty()) positions.emplace_back();
    std::string& name = positions.back().function = symbolize::unknown_name;
    if (const auto function = state_->binary->function(address)) {
        name = function->name.empty() ? symbolize::name_by_address(state_->name, function->address)
                                      : demangle(function->name);
    }
    return positions;
}

std::optional<std::uint64_t> Symbolizer::address_of_offset(std::uint64_t file_offset) const {
    return state_->binary->address_of_offset(file_offset);
}

const std::string& Symbolizer::build_id() const noexcept {
    return state_->binary->file().build_id();
}

}  // namespace prof
