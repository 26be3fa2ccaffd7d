#include "ingest/kernel_code.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "symbolize/locate.hpp"

namespace prof::ingest {
namespace {

constexpr std::string_view kernel_name = "[kernel.kallsyms]";

// "/lib/modules/6.1/kernel/snd-pcm.ko.xz" is "[snd_pcm]", as in kallsyms.
std::string module_name(std::string_view path) {
    const std::string_view file = base::base_name(path);
    const std::size_t extension = file.find(".ko");
    if (extension == std::string_view::npos) return std::string(file);
    std::string name = '[' + std::string(file.substr(0, extension)) + ']';
    std::replace(name.begin(), name.end(), '-', '_');
    return name;
}

}  // namespace

void KernelCode::add_map(const wire::Map& map) {
    std::string path(map.path);
    if (path.starts_with(kernel_name.substr(0, kernel_name.size() - 1))) {
        if (path.size() > kernel_name.size()) anchor_symbol_ = path.substr(kernel_name.size());
        anchor_address_ = map.offset;
        text_end_ = map.start + map.size;
        kernel_row_.build_id = map.build_id;
        path = kernel_name;
    } else if (path.starts_with("__entry_SYSCALL_64")) {
        path = kernel_name;
    }
    // Without the right to see kernel addresses, perf writes an empty map.
    const bool hidden = map.start == 0 && map.size == 0;
    pending_maps_.push_back({map.start, hidden ? UINT64_MAX : map.start + map.size, std::move(path)});
}

std::string KernelCode::read_recorded_kallsyms(const std::string& build_id) const {
    const bool is_running = build_id.empty()
                                ? symbolize::is_this_machine(profile_.origin)
                                : symbolize::same_build_id(build_id, binary::running_kernel_build_id());
    std::vector<std::string> paths;
    if (!search_.symfs.empty()) paths.push_back(search_.symfs + "/proc/kallsyms");
    if (is_running) paths.emplace_back("/proc/kallsyms");
    if (!search_.build_id_cache.empty() && !build_id.empty()) {
        paths.push_back(search_.build_id_cache + "/.build-id/" + binary::build_id_path(build_id) +
                        "/kallsyms");
    }
    for (const std::string& path : paths) {
        if (auto text = base::read_file(path)) return std::move(*text);
    }
    if (!build_id.empty() || !profile_.origin.hostname.empty() || anchor_address_ == 0) return {};
    // A killed perf names neither kernel nor machine, but only this kernel starts and ends at these bytes.
    std::string text = base::read_file("/proc/kallsyms").value_or("");
    const binary::KernelSymbols running(text);
    const bool same =
        running.address_of(anchor_symbol_) == anchor_address_ && running.address_of("_etext") == text_end_;
    return same ? text : "";
}

void KernelCode::load_symbols() {
    kernel_row_.path = kernel_row_.name = kernel_name;
    for (const auto& [path, build_id] : build_ids_) {
        const bool is_image = base::base_name(path).starts_with("vmlinux");
        if (is_image) kernel_row_.name = "[kernel.vmlinux]";
        if (is_image || path == kernel_name) {
            kernel_row_.path = path;
            kernel_row_.build_id = build_id;
        }
    }
    if (live_) kernel_row_.build_id = binary::running_kernel_build_id();
    std::string text =
        live_ ? base::read_file("/proc/kallsyms").value_or("") : read_recorded_kallsyms(kernel_row_.build_id);
    status_ = text.empty() ? Symbols::missing : Symbols::hidden;
    symbols_.emplace(std::move(text));
    if (symbols_->empty()) return;
    status_ = Symbols::present;
    if (anchor_address_ != 0)
        moved_by_ = symbols_->address_of(anchor_symbol_).value_or(anchor_address_) - anchor_address_;
}

CodeModule& KernelCode::module(const std::string& path) {
    if (const auto known = modules_.find(path); known != modules_.end()) return known->second;
    Module row = kernel_row_;
    if (path != kernel_name) {
        const auto build_id = build_ids_.find(path);
        row = {path, module_name(path), build_id != build_ids_.end() ? build_id->second : ""};
    }
    row.kind = ModuleKind::kernel;
    // After a reboot the kernel has moved as one piece, but each module its own way.
    row.symbols = path != kernel_name && moved_by_ != 0 ? Symbols::missing : status_;
    return modules_.try_emplace(path, profile_, std::move(row)).first->second;
}

LocationId KernelCode::locate(std::uint64_t address) {
    if (!symbols_) load_symbols();
    for (const PendingMap& map : pending_maps_)
        space_.add({map.start, map.end, map.start, &module(map.path)});
    pending_maps_.clear();

    auto match = symbols_->find(address + moved_by_);
    if (match) match->symbol.address -= moved_by_;
    CodeModule* owner = &module(std::string(match && !match->module.empty() ? match->module : kernel_name));
    if (!live_) {
        const Mapping* mapping = space_.find(address);
        if (mapping == nullptr) return none<LocationId>;
        if (moved_by_ != 0 && mapping->module != &module(std::string(kernel_name))) match.reset();
        owner = mapping->module;
    }
    return owner->locate_symbol(address, match ? std::optional(match->symbol) : std::nullopt);
}

}  // namespace prof::ingest
