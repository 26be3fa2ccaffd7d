#include "ingest/jit_module.hpp"

#include <fmt/core.h>

namespace prof::ingest {

JitModule::JitModule(Profile& profile, int pid, std::vector<std::string> paths,
                     std::int64_t not_before_unix_seconds)
    : CodeModule(profile, {fmt::format("/tmp/perf-{}.map", pid), fmt::format("[JIT] tid {}", pid), "",
                           ModuleKind::jit}),
      paths_(std::move(paths)),
      not_before_(not_before_unix_seconds) {}

bool JitModule::read_more(bool last) {
    for (auto path = paths_.begin(); !file_ && path != paths_.end(); ++path) {
        file_ = binary::Image::open(*path);
        if (file_ && file_->status().st_mtim.tv_sec < not_before_) file_ = nullptr;
        if (file_) profile_.modules[id()].symbols = Symbols::present;
    }
    return file_ && symbols_.read_more(*file_, last);
}

FunctionId JitModule::function_of(std::uint32_t entry) {
    return function(entry,
                    binary::Symbol{symbols_[entry].address, symbols_[entry].size, symbols_[entry].name});
}

LocationId JitModule::locate(std::uint64_t address, std::uint64_t /*offset*/) {
    sampled_ = true;
    if (!std::exchange(just_read_, true)) renamed_ |= read_more(false);
    if (const auto entry = symbols_.find(address)) {
        const auto offset = static_cast<std::uint32_t>(address - symbols_[*entry].address);
        return named_locations_.intern(base::pair_key(*entry, offset), [&] {
            return profile_.locations.add({id(), address, function_of(*entry)});
        });
    }
    const bool known = locations_.find(address) != none<LocationId>;
    const LocationId location = locate_symbol(address, std::nullopt);
    if (!known) nameless_.push_back(location);
    return location;
}

const unwind::Rule& JitModule::rule(std::uint64_t /*address*/) {
    static const unwind::Rule frame_pointer{unwind::Rule::Kind::frame_pointer};
    return frame_pointer;
}

bool JitModule::refresh(bool last) {
    if (!sampled_) return false;
    just_read_ = false;
    renamed_ |= read_more(last);
    std::erase_if(nameless_, [&](LocationId location) {
        const auto entry = file_ ? symbols_.find(profile_.locations[location].address) : std::nullopt;
        if (!entry) return false;
        profile_.locations[location].function = function_of(*entry);
        profile_.revised_locations.push_back(location);
        return true;
    });
    return std::exchange(renamed_, false);
}

}  // namespace prof::ingest
