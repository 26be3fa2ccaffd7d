#pragma once

#include <prof/symbolize.hpp>

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <thread>

#include "binary/kernel_symbols.hpp"
#include "ingest/code_module.hpp"
#include "wire/records.hpp"

namespace prof::ingest {

using BuildIds = std::map<std::string, std::string, std::less<>>;  ///< By path.

/// The kernel and its modules. A live recording goes by kallsyms alone; a perf.data has maps as well.
class KernelCode {
public:
    KernelCode(Profile& profile, bool live, const BinarySearch& search, const BuildIds& build_ids)
        : profile_(profile), live_(live), search_(search), build_ids_(build_ids) {}
    KernelCode(const KernelCode&) = delete;
    ~KernelCode();

    void add_map(const wire::Map& map);
    /// None for an address that the recorded maps leave out. The location has neither module nor function
    /// until name_locations(): the kernel takes 50 ms to print kallsyms, so a thread waits for that while
    /// ingest goes on.
    LocationId locate(std::uint64_t address);
    /// Whether name_locations() would have to wait.
    bool is_reading() const noexcept { return reader_.joinable() && !read_; }
    void name_locations();

private:
    struct KernelMap {
        std::uint64_t start;
        std::uint64_t end;
        std::string path;
    };
    void start_reading();
    void finish_reading();
    std::vector<std::string> recorded_kallsyms_paths() const;
    const KernelMap* map_at(std::uint64_t address) const;
    CodeModule& module(const std::string& path);

    Profile& profile_;
    bool live_;
    const BinarySearch& search_;
    const BuildIds& build_ids_;
    std::vector<KernelMap> maps_;
    std::map<std::string, CodeModule> modules_;
    base::IdMap<LocationId> locations_;
    std::vector<LocationId> unnamed_;
    std::string anchor_symbol_;  ///< Tells by how much the kernel has moved since the recording.
    std::uint64_t anchor_address_ = 0;
    std::uint64_t text_end_ = 0;
    std::uint64_t moved_by_ = 0;
    bool must_recognize_ = false;  ///< Nothing says that the kallsyms being read is the recorded kernel's.
    Symbols status_ = Symbols::missing;
    Module kernel_row_;

    std::thread reader_;
    std::atomic<bool> read_ = false;
    std::optional<binary::KernelSymbols> symbols_;  ///< The reader's until it is joined.
};

}  // namespace prof::ingest
