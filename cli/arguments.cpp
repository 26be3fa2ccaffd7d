#include "arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options/errors.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "base/text.hpp"

namespace prof::cli {
namespace {

namespace po = boost::program_options;

po::options_description describe(const Subcommand& subcommand) {
    po::options_description description;
    description.add_options()("help,h", "");
    for (const Option& option : subcommand.options) {
        std::string names(option.name);
        if (option.letter != 0) names += {',', option.letter};
        if (option.value.empty()) {
            description.add_options()(names.c_str(), "");
        } else if (option.value.starts_with('[')) {
            description.add_options()(names.c_str(), po::value<std::string>()->implicit_value(""), "");
        } else {
            description.add_options()(names.c_str(), po::value<std::string>(), "");
        }
    }
    return description;
}

// From the command's first word on, everything is the command's. Boost also offers an option's value here,
// alone, to ask whether it looks like an option; a last word needs no help.
std::vector<po::option> take_command(std::vector<std::string>& words) {
    std::vector<po::option> command;
    if (words.size() < 2 || words.front().starts_with('-')) return command;
    for (const std::string& word : words) {
        command.emplace_back("", std::vector{word});
        command.back().position_key = INT_MAX;  // As after "--": never an option's value.
    }
    words.clear();
    return command;
}

}  // namespace

Arguments::Arguments(const Subcommand& subcommand, const std::vector<std::string>& words)
    : subcommand_(subcommand) {
    const po::options_description description = describe(subcommand);
    po::command_line_parser parser(words);
    // No abbreviations: a script that relied on one would break when an option is added.
    parser.options(description)
        .style(po::command_line_style::unix_style ^ po::command_line_style::allow_guessing);
    if (subcommand.runs_command) parser.extra_style_parser(take_command);
    try {
        for (const po::option& parsed : parser.run().options) {
            const std::string value = parsed.value.empty() ? "" : parsed.value.front();
            if (parsed.string_key.empty()) {
                operands_.push_back(value);
            } else {
                given_.emplace_back(parsed.string_key, value);
            }
        }
    } catch (const po::unknown_option& unknown) {
        throw UsageError(fmt::format("the option '{}' is not supported", unknown.get_option_name()));
    } catch (const po::error& error) {
        throw UsageError(error.what());
    }
    if (subcommand.operands.empty() && !operands_.empty()) {
        throw UsageError(fmt::format("unexpected argument '{}'", operands_.front()));
    }
}

std::vector<std::string> Arguments::all(std::string_view name) const {
    std::vector<std::string> values;
    for (const auto& [key, value] : given_) {
        if (key == name) values.push_back(value);
    }
    return values;
}

std::optional<std::string> Arguments::text(std::string_view name) const {
    const auto values = all(name);
    return values.empty() ? std::nullopt : std::optional(values.back());
}

std::vector<std::string> Arguments::list(std::string_view name) const {
    std::vector<std::string> items;
    for (const std::string& value : all(name)) {
        const auto pieces = base::split(value, ',');
        if (pieces.empty()) throw UsageError(fmt::format("{} needs at least one item", spelling(name)));
        for (const std::string_view piece : pieces) items.emplace_back(piece);
    }
    return items;
}

std::optional<std::int64_t> Arguments::integer(std::string_view name, std::int64_t least,
                                               std::int64_t most) const {
    const auto value = text(name);
    if (!value) return std::nullopt;
    const auto number = base::parse_number<std::int64_t>(base::trim(*value));
    if (number && *number >= least && *number <= most) return number;
    throw UsageError(
        fmt::format("{} takes a whole number from {} to {}, not '{}'", spelling(name), least, most, *value));
}

std::optional<double> Arguments::real(std::string_view name, double least, double most) const {
    const auto value = text(name);
    if (!value) return std::nullopt;
    const auto number = base::parse_number<double>(base::trim(*value));
    if (number && *number >= least && *number <= most) return number;
    throw UsageError(fmt::format("{} takes a number from {} to {}, with a point for decimals, not '{}'",
                                 spelling(name), least, most, *value));
}

std::vector<int> Arguments::numbers(std::string_view name) const {
    constexpr int longest_range = 65536;
    std::vector<int> numbers;
    for (const std::string& item : list(name)) {
        std::string_view rest = item;
        const auto first = base::parse_number<int>(base::trim(base::take_until(rest, '-')));
        const auto last =
            item.find('-') == std::string::npos ? first : base::parse_number<int>(base::trim(rest));
        if (!first || !last || *last < *first || *last - *first > longest_range) {
            throw UsageError(
                fmt::format("{} takes numbers and ranges such as 0,2-5, not '{}'", spelling(name), item));
        }
        for (int step = 0; step <= *last - *first; ++step) numbers.push_back(*first + step);
    }
    std::sort(numbers.begin(), numbers.end());
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    return numbers;
}

std::optional<std::string> Arguments::choice(std::string_view name) const {
    const auto value = text(name);
    if (!value) return std::nullopt;
    std::string word = base::lower_case(base::trim(*value));
    const auto choices = base::split(option(name).value, '|');
    if (std::find(choices.begin(), choices.end(), word) != choices.end()) return word;
    throw UsageError(fmt::format("{} takes one of {}, not '{}'", spelling(name), option(name).value, *value));
}

std::optional<bool> Arguments::toggle(std::string_view on, std::string_view off) const {
    std::optional<bool> state;
    for (const auto& [key, value] : given_) {
        if (key == on || key == off) state = key == on;
    }
    return state;
}

void Arguments::exclusive(std::initializer_list<std::string_view> names) const {
    std::string_view first;
    for (const std::string_view name : names) {
        if (!has(name)) continue;
        if (!first.empty()) {
            throw UsageError(
                fmt::format("{} and {} cannot be used together", spelling(first), spelling(name)));
        }
        first = name;
    }
}

const Option& Arguments::option(std::string_view name) const {
    for (const Option& option : subcommand_.options) {
        if (option.name == name) return option;
    }
    throw std::logic_error(fmt::format("--{} is not declared", name));
}

std::string Arguments::spelling(std::string_view name) const {
    const char letter = option(name).letter;
    return letter != 0 ? fmt::format("-{} (--{})", letter, name) : fmt::format("--{}", name);
}

}  // namespace prof::cli
