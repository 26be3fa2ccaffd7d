#include "ingest/kernel_code.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/thread.hpp"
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

KernelCode::~KernelCode() {
    if (reader_.joinable()) reader_.join();
}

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
    maps_.push_back({map.start, hidden ? UINT64_MAX : map.start + map.size, std::move(path)});
}

std::vector<std::string> KernelCode::recorded_kallsyms_paths() const {
    const std::string& build_id = kernel_row_.build_id;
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
    return paths;
}

void KernelCode::start_reading() {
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
    std::vector<std::string> paths = live_ ? std::vector<std::string>() : recorded_kallsyms_paths();
    must_recognize_ = !live_ && paths.empty() && kernel_row_.build_id.empty() &&
                      profile_.origin.hostname.empty() && anchor_address_ != 0;
    if (live_ || must_recognize_) paths.emplace_back("/proc/kallsyms");
    reader_ = base::start_thread("prof-kallsyms", [this, paths] {
        try {
            for (auto path = paths.begin(); !symbols_ && path != paths.end(); ++path) {
                if (auto text = base::read_file(*path)) symbols_.emplace(std::move(*text));
            }
        } catch (const std::bad_alloc&) {
            symbols_.reset();  // Reported as missing symbols.
        }
        read_ = true;
    });
}

void KernelCode::finish_reading() {
    reader_.join();
    if (!symbols_) return;
    const auto anchor = anchor_address_ != 0 ? symbols_->address_of(anchor_symbol_) : std::nullopt;
    // A killed perf names neither kernel nor machine, but only one kernel starts and ends at these bytes.
    if (must_recognize_ && (anchor != anchor_address_ || symbols_->address_of("_etext") != text_end_))
        return symbols_.reset();
    status_ = symbols_->empty() ? Symbols::hidden : Symbols::present;
    moved_by_ = anchor.value_or(anchor_address_) - anchor_address_;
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

const KernelCode::KernelMap* KernelCode::map_at(std::uint64_t address) const {
    const auto latest = std::find_if(maps_.rbegin(), maps_.rend(), [&](const KernelMap& map) {
        return address >= map.start && address < map.end;
    });
    return latest != maps_.rend() ? &*latest : nullptr;
}

LocationId KernelCode::locate(std::uint64_t address) {
    if (const LocationId known = locations_.find(address); known != none<LocationId>) return known;
    if (!live_ && map_at(address) == nullptr) return none<LocationId>;
    if (locations_.size() == 0) start_reading();
    return unnamed_.emplace_back(locations_.intern(address, [&] {
        return profile_.locations.add({none<ModuleId>, address, none<FunctionId>});
    }));
}

void KernelCode::name_locations() {
    if (reader_.joinable()) finish_reading();
    for (const LocationId id : std::exchange(unnamed_, {})) {
        const std::uint64_t address = profile_.locations[id].address;
        auto match = symbols_ ? symbols_->find(address + moved_by_) : std::nullopt;
        std::string path(match && !match->module.empty() ? match->module : kernel_name);
        if (!live_) path = map_at(address)->path;
        if (moved_by_ != 0 && path != kernel_name) match.reset();
        if (match) match->symbol.address -= moved_by_;
        profile_.locations[id] =
            module(path).location_in(address, match ? std::optional(match->symbol) : std::nullopt);
    }
}

}  // namespace prof::ingest
