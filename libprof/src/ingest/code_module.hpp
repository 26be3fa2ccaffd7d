#pragma once

#include <prof/profile.hpp>

#include <cstdint>
#include <optional>

#include "base/id_map.hpp"
#include "binary/binary.hpp"
#include "unwind/rules.hpp"

namespace prof::ingest {

/// Something that holds code, with its rows in the profile. Rows are added only once a sample needs them.
/// This class knows no names; its heirs do.
class CodeModule {
public:
    CodeModule(Profile& profile, Module row) : profile_(profile), row_(std::move(row)) {}
    CodeModule(const CodeModule&) = delete;
    virtual ~CodeModule() = default;

    /// `offset` is where `address` lies in the mapped file.
    virtual LocationId locate(std::uint64_t address, std::uint64_t offset);
    /// `address` is a location's.
    virtual const unwind::Rule& rule(std::uint64_t address);
    /// Null unless this is an ELF file that was found.
    virtual const binary::Binary* binary() const noexcept { return nullptr; }
    LocationId locate_symbol(std::uint64_t address, const std::optional<binary::Symbol>& symbol);
    /// The row alone, which is not added.
    Location location_in(std::uint64_t address, const std::optional<binary::Symbol>& symbol);

protected:
    ModuleId id();
    /// `key` tells the module's functions apart. A symbol without a name is named by its address.
    FunctionId function(std::uint64_t key, const std::optional<binary::Symbol>& symbol);

    Profile& profile_;
    Module row_;
    base::IdMap<LocationId> locations_;

private:
    ModuleId id_ = none<ModuleId>;
    FunctionId unknown_function_ = none<FunctionId>;
    base::IdMap<FunctionId> functions_;
};

}  // namespace prof::ingest
