#pragma once

#include <prof/symbolize.hpp>

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "binary/kernel_symbols.hpp"
#include "ingest/address_space.hpp"
#include "ingest/code_module.hpp"
#include "wire/records.hpp"

namespace prof::ingest {

using BuildIds = std::map<std::string, std::string, std::less<>>;  ///< By path.

/// The kernel and its modules. A live recording goes by kallsyms alone; a perf.data has maps as well.
class KernelCode {
public:
    KernelCode(Profile& profile, bool live, const BinarySearch& search, const BuildIds& build_ids)
        : profile_(profile), live_(live), search_(search), build_ids_(build_ids) {}

    void add_map(const wire::Map& map);
    /// None for an address that the recorded maps leave out.
    LocationId locate(std::uint64_t address);

private:
    void load_symbols();
    std::string read_recorded_kallsyms(const std::string& build_id) const;
    CodeModule& module(const std::string& path);

    Profile& profile_;
    bool live_;
    const BinarySearch& search_;
    const BuildIds& build_ids_;
    struct PendingMap {
        std::uint64_t start;
        std::uint64_t end;
        std::string path;
    };
    std::vector<PendingMap> pending_maps_;  ///< Modules are made after the symbols are known to be there.
    AddressSpace space_;
    std::map<std::string, CodeModule> modules_;
    std::string anchor_symbol_;  ///< Tells by how much the kernel has moved since the recording.
    std::uint64_t anchor_address_ = 0;
    std::uint64_t text_end_ = 0;
    std::uint64_t moved_by_ = 0;
    std::optional<binary::KernelSymbols> symbols_;
    Symbols status_ = Symbols::missing;
    Module kernel_row_;
};

}  // namespace prof::ingest
