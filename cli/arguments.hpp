#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "subcommand.hpp"

namespace prof::cli {

/// A mistake on the command line.
struct UsageError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A subcommand's parsed command line. Options go by their long names; of a repeated one, the last value
/// counts. Every method throws UsageError for a value that it cannot take.
class Arguments {
public:
    Arguments(const Subcommand& subcommand, const std::vector<std::string>& words);

    bool has(std::string_view name) const { return !all(name).empty(); }
    /// Each occurrence's value, which is empty for a flag.
    std::vector<std::string> all(std::string_view name) const;
    std::optional<std::string> text(std::string_view name) const;
    /// The trimmed, comma-separated items of every occurrence.
    std::vector<std::string> list(std::string_view name) const;
    std::optional<std::int64_t> integer(std::string_view name, std::int64_t least, std::int64_t most) const;
    std::optional<double> real(std::string_view name, double least, double most) const;
    /// A list of numbers and ranges such as "0,2-5": CPUs, process ids.
    std::vector<int> numbers(std::string_view name) const;
    /// The value in lower case, which must be one of the words in the option's "a|b|c".
    std::optional<std::string> choice(std::string_view name) const;
    /// For a pair of flags such as --children and --no-children: whether the last one given is `on`.
    std::optional<bool> toggle(std::string_view on, std::string_view off) const;
    /// Refuses more than one of these options.
    void exclusive(std::initializer_list<std::string_view> names) const;

    const std::vector<std::string>& operands() const noexcept { return operands_; }

private:
    const Option& option(std::string_view name) const;
    std::string spelling(std::string_view name) const;

    const Subcommand& subcommand_;
    std::vector<std::pair<std::string, std::string>> given_;
    std::vector<std::string> operands_;
};

}  // namespace prof::cli
