#include <capstone/capstone.h>
#include <fmt/core.h>

#include <algorithm>

#include "annotate/disassembler.hpp"
#include "base/shared_library.hpp"

namespace prof::annotation {
namespace {

constexpr std::uint32_t instruction_size = 4;

class Capstone : public Disassembler {
public:
    Capstone() {
        if (PROF_SYMBOL(library_, cs_open)(CS_ARCH_ARM64, CS_MODE_ARM, &handle_) != CS_ERR_OK) {
            throw Error(ErrorCode::not_supported, "this build of Capstone cannot read aarch64 code",
                        "Install one that can.");
        }
        PROF_SYMBOL(library_, cs_option)(handle_, CS_OPT_DETAIL, CS_OPT_ON);
    }
    Capstone(const Capstone&) = delete;
    ~Capstone() override { close_(&handle_); }

    Decoded decode(std::span<const std::uint8_t> bytes, std::uint64_t address) override {
        if (bytes.size() < instruction_size) return {static_cast<std::uint32_t>(bytes.size()), "(bad)"};
        cs_insn* instruction = nullptr;
        if (disassemble_(handle_, bytes.data(), instruction_size, address, 1, &instruction) == 0) {
            // Capstone 4 knows neither SVE nor the LSE atomics. An assembler accepts this spelling.
            return {instruction_size, fmt::format(".inst   0x{:02x}{:02x}{:02x}{:02x}", bytes[3], bytes[2],
                                                  bytes[1], bytes[0])};
        }
        Decoded decoded{instruction_size, instruction->mnemonic, branch_target(*instruction)};
        if (instruction->op_str[0] != 0)
            decoded.text = fmt::format("{:<7} {}", decoded.text, +instruction->op_str);
        free_(instruction, 1);
        return decoded;
    }

private:
    static std::optional<std::uint64_t> branch_target(const cs_insn& instruction) {
        constexpr unsigned branches[] = {ARM64_INS_B,    ARM64_INS_BL,  ARM64_INS_CBZ,
                                         ARM64_INS_CBNZ, ARM64_INS_TBZ, ARM64_INS_TBNZ};
        if (std::ranges::count(branches, instruction.id) == 0) return std::nullopt;
        const cs_arm64& detail = instruction.detail->arm64;
        return detail.operands[detail.op_count - 1].imm;
    }

    base::SharedLibrary library_{fmt::format("libcapstone.so.{}", CS_API_MAJOR),
                                 fmt::format("Install Capstone (Debian: libcapstone{}).", CS_API_MAJOR)};
    decltype(&cs_disasm) disassemble_ = PROF_SYMBOL(library_, cs_disasm);
    decltype(&cs_free) free_ = PROF_SYMBOL(library_, cs_free);
    decltype(&cs_close) close_ = PROF_SYMBOL(library_, cs_close);
    csh handle_ = 0;
};

}  // namespace

std::unique_ptr<Disassembler> make_aarch64_disassembler() {
    return std::make_unique<Capstone>();
}

}  // namespace prof::annotation
