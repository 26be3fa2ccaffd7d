#pragma once

#include <compare>
#include <cstdint>
#include <set>

#include "binary/binary.hpp"
#include "unwind/state.hpp"

namespace prof::unwind {

/// How to get from the code at one address to its caller.
struct Rule {
    enum class Kind : std::uint8_t {
        table,           ///< By `row`.
        frame_pointer,   ///< By the chain of frame pointers; the result needs checking.
        outermost,       ///< There is no caller.
        switches_stack,  ///< The caller is on a stack that the sample lacks.
        no_information,
        no_binary,
    };
    Kind kind = Kind::no_information;
    /// Nothing called this code: its first byte was planted as a return address, so that address is not to be
    /// taken back by one.
    bool trampoline = false;
    binary::FrameRow row;
    /// The frame pointer is not this function's, so a chain of them passes over its caller.
    bool off_chain = false;

    auto operator<=>(const Rule&) const = default;
};

/// Compiles a binary's rules on demand, and keeps each distinct one once: there are only some hundreds.
class RuleTable {
public:
    const Rule& rule(binary::Binary& binary, std::uint64_t address);

private:
    std::set<Rule> rules_;
    std::optional<bool> is_go_;
};

/// Whether the bytes before a return address can be a call instruction.
bool follows_call(const binary::Binary& binary, std::uint64_t return_address);

}  // namespace prof::unwind
