#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/symbol_table.hpp"

namespace prof::binary {

/// The functions of a kernel and its modules, from the text of /proc/kallsyms.
class KernelSymbols {
public:
    struct Match {
        Symbol symbol;
        std::string_view module;  ///< "[ext4]"; empty for the kernel itself.
    };

    explicit KernelSymbols(std::string kallsyms);
    KernelSymbols(const KernelSymbols&) = delete;

    /// Also true when kptr_restrict made every address 0.
    bool empty() const noexcept { return entries_.empty(); }
    std::optional<Match> find(std::uint64_t address) const;
    std::optional<std::uint64_t> address_of(std::string_view name) const;

private:
    struct Entry {
        std::uint64_t address;
        std::string_view rest;  ///< The line after the address: "T name\t[module]".
    };
    std::string text_;
    std::vector<Entry> entries_;
};

/// The running kernel's build id; empty if it is not known.
std::string running_kernel_build_id();

}  // namespace prof::binary
