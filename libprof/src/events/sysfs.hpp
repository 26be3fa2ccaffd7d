#pragma once

#include <prof/events.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace prof::events {

/// Where sysfs is: the seam for tests of other machines' trees.
std::string& sysfs_root();

/// The sorted names in a folder, less the hidden ones; none if it cannot be read.
std::vector<std::string> folder_entries(const std::string& path);

/// A list as the kernel writes it: "0-3,8".
std::vector<int> parse_cpu_list(std::string_view text);

/// A folder of bus/event_source/devices.
struct Pmu {
    std::string name;

    /// A file's trimmed contents.
    std::optional<std::string> read(const std::string& file) const;
    std::vector<std::string> formats() const;
    std::vector<std::string> aliases() const;
    /// The alias as sysfs spells it, given in any letter case.
    std::optional<std::string> find_alias(std::string_view alias) const;
    /// Its type and CPUs, with no event chosen.
    EventEncoding blank_encoding() const;
};

std::vector<Pmu> all_pmus();
/// The CPU's own: none in many virtual machines, and one per core type on a hybrid CPU.
std::vector<Pmu> core_pmus();
/// By exact name, by wildcard, or by the name that numbered PMUs share: "imc" for uncore_imc_0 and so on.
/// "cpu" stands for the core PMUs where none has that name.
std::vector<Pmu> find_pmus(std::string_view name);

/// A generic hardware, cache or raw encoding, tied to one core type of a hybrid CPU.
EventEncoding on_core_type(const EventEncoding& generic, const Pmu& pmu);

}  // namespace prof::events
