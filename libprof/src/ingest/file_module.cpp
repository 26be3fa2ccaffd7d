#include "ingest/file_module.hpp"

#include "base/text.hpp"

namespace prof::ingest {

FileModule::FileModule(Profile& profile, const symbolize::Wanted& wanted,
                       std::function<symbolize::Located()> find, binary::Aliases aliases, LineWorker* lines)
    : CodeModule(profile,
                 {wanted.path, std::string(base::base_name(wanted.path)), wanted.build_id, ModuleKind::user}),
      find_(std::move(find)),
      aliases_(aliases),
      lines_(lines) {}

void FileModule::load() {
    const symbolize::Located located = std::exchange(find_, nullptr)();
    binary_ = binary::Binary::load(located.image, located.debug_search, aliases_);
    if (!located.build_id.empty()) row_.build_id = located.build_id;
    if (!binary_) {
        row_.symbols = located.image ? Symbols::mismatched : located.failure;
        return;
    }
    dwarf_ = binary_->dwarf_image();
    row_.symbols = binary_->stripped() ? Symbols::stripped : Symbols::present;
    if (row_.build_id.empty()) row_.checksum = binary_->code_checksum();
}

LocationId FileModule::locate(std::uint64_t /*address*/, std::uint64_t offset) {
    if (find_) load();
    if (!binary_) return locate_symbol(offset, std::nullopt);
    const std::uint64_t address = binary_->address_of_offset(offset).value_or(offset);
    if (const LocationId known = locations_.find(address); known != none<LocationId>) return known;
    const LocationId location = locate_symbol(address, binary_->function(address));
    profile_.locations[location].lines_pending = dwarf_ != nullptr;
    if (dwarf_ && lines_ != nullptr) lines_->request(location, dwarf_, address);
    return location;
}

const unwind::Rule& FileModule::rule(std::uint64_t address) {
    static const unwind::Rule no_binary{unwind::Rule::Kind::no_binary};
    return binary_ ? rules_.rule(*binary_, address) : no_binary;
}

}  // namespace prof::ingest
