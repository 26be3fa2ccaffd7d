#pragma once

#include <prof/import.hpp>

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "ingest/file_module.hpp"
#include "ingest/jit_module.hpp"
#include "ingest/kernel_code.hpp"
#include "wire/records.hpp"

namespace prof::ingest {

/// Decides which module a map refers to, and owns them all. Processes that map one build share its module,
/// and with it its symbols and unwind rules.
class ModuleCatalog {
public:
    /// `lines` may be null.
    ModuleCatalog(Profile& profile, bool live, BinarySearch search, LineWorker* lines);

    void add_build_id(const std::string& path, const std::string& build_id) { build_ids_[path] = build_id; }
    void set_saved_at(std::int64_t unix_ns) noexcept { saved_at_ = unix_ns; }
    /// When live, this opens the file, so the sooner it is called the better.
    CodeModule& module_for(const wire::Map& map);
    /// A later process with this pid has other generated code.
    void forget_generated_code(int pid) { jit_by_pid_.erase(pid); }
    /// True if addresses that were already looked up may have new names.
    bool refresh_generated_code(bool last);

    KernelCode& kernel() noexcept { return kernel_; }
    /// For addresses in no map.
    CodeModule& unknown() noexcept { return unknown_; }

private:
    struct Entry {
        FileModule* module = nullptr;
        std::shared_ptr<const binary::Image> image;  ///< Only when live, and found.
    };
    CodeModule& mapped_file(const wire::Map& map, symbolize::Wanted wanted);
    CodeModule& recorded_file(symbolize::Wanted wanted);
    CodeModule& generated_code(const wire::Map& map);
    Entry& entry_for(const symbolize::Wanted& wanted);

    Profile& profile_;
    bool live_;
    BinarySearch search_;
    LineWorker* lines_;
    BuildIds build_ids_;
    std::int64_t saved_at_ = 0;
    KernelCode kernel_;
    CodeModule unknown_;
    std::vector<std::unique_ptr<FileModule>> files_;
    std::vector<std::unique_ptr<JitModule>> jits_;
    std::map<std::tuple<std::string, std::string, std::uint64_t, std::uint64_t>, Entry> file_by_identity_;
    std::map<int, JitModule*> jit_by_pid_;
};

}  // namespace prof::ingest
