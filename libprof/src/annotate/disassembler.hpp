#pragma once

#include <prof/annotate.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace prof::annotation {

struct Decoded {
    std::uint32_t size = 0;
    std::string text;
    std::optional<std::uint64_t> branch_target;  ///< Where a direct call or jump goes.
    std::optional<std::uint64_t> data_address;   ///< What a pc-relative operand refers to.
};

class Disassembler {
public:
    virtual ~Disassembler() = default;
    /// The first instruction of `bytes`, which are not empty. What cannot be decoded is "(bad)". Its size is
    /// at least 1 and at most that of `bytes`.
    virtual Decoded decode(std::span<const std::uint8_t> bytes, std::uint64_t address) = 0;
};

// Each loads its library, and throws if that is not installed.
std::unique_ptr<Disassembler> make_x86_64_disassembler(AssemblySyntax syntax);
std::unique_ptr<Disassembler> make_aarch64_disassembler();

}  // namespace prof::annotation
