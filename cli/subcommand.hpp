#pragma once

#include <string_view>
#include <vector>

namespace prof::cli {

class Arguments;

struct Option {
    std::string_view name;  ///< The long name, by which Arguments knows it.
    char letter = 0;
    /// Empty for a flag. In brackets if it may be left out. Shell completion offers files for FILE, folders
    /// for DIR, event names for EVENTS, and the words of "a|b|c".
    std::string_view value;
    std::string_view help;
};

struct Example {
    std::string_view command;
    std::string_view purpose;
};

/// One description serves the parser, --help, the man page and shell completion.
struct Subcommand {
    std::string_view name;
    std::string_view summary;   ///< One line, no full stop.
    std::string_view operands;  ///< What follows the options in the usage line; empty if nothing may.
    std::string_view description;
    std::vector<Option> options;
    std::vector<Example> examples;
    /// Its operands are a command to run: options end at the first of them, and failures exit with 125 to
    /// 127.
    bool runs_command = false;
    /// Returns the exit status, or throws prof::Error or UsageError.
    int (*run)(const Arguments&) = nullptr;
};

}  // namespace prof::cli
