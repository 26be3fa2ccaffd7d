#pragma once

#include <cstdint>
#include <optional>

#include "binary/call_frames.hpp"
#include "unwind/state.hpp"

namespace prof::unwind {

/// Evaluates a DWARF expression of an unwind table. Empty if it is malformed, runs too long, or needs a
/// register or memory that the sample lacks.
std::optional<std::uint64_t> evaluate(const binary::Expression& expression, const Registers& registers,
                                      const StackDump& stack, std::optional<std::uint64_t> cfa) noexcept;

}  // namespace prof::unwind
