#include "ingest/code_module.hpp"

#include <prof/names.hpp>

#include "symbolize/function_name.hpp"

namespace prof::ingest {

LocationId CodeModule::locate(std::uint64_t address, std::uint64_t /*offset*/) {
    return locate_symbol(address, std::nullopt);
}

const unwind::Rule& CodeModule::rule(std::uint64_t /*address*/) {
    static const unwind::Rule no_information;
    return no_information;
}

LocationId CodeModule::locate_symbol(std::uint64_t address, const std::optional<binary::Symbol>& symbol) {
    return locations_.intern(address, [&] { return profile_.locations.add(location_in(address, symbol)); });
}

Location CodeModule::location_in(std::uint64_t address, const std::optional<binary::Symbol>& symbol) {
    return {id(), address, function(symbol ? symbol->address : 0, symbol)};
}

ModuleId CodeModule::id() {
    if (id_ == none<ModuleId>) id_ = profile_.modules.add(row_);
    return id_;
}

FunctionId CodeModule::function(std::uint64_t key, const std::optional<binary::Symbol>& symbol) {
    if (!symbol) {
        const std::string name(symbolize::unknown_name);
        if (unknown_function_ == none<FunctionId>) {
            unknown_function_ = profile_.functions.add({id(), FunctionKind::unknown, 0, 0, name, name});
        }
        return unknown_function_;
    }
    return functions_.intern(key, [&] {
        const bool named = !symbol->name.empty();
        const std::string name =
            named ? std::string(symbol->name) : symbolize::name_by_address(row_.name, symbol->address);
        return profile_.functions.add({id(), named ? FunctionKind::symbol : FunctionKind::unnamed,
                                       symbol->address, symbol->size, name, demangle(name)});
    });
}

}  // namespace prof::ingest
