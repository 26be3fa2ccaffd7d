#include "binary/call_targets.hpp"

namespace prof::binary {

std::map<std::uint64_t, std::string_view> call_targets(const Binary& binary, std::uint64_t address,
                                                       base::Bytes code) {
    std::map<std::uint64_t, std::string_view> targets;
    const auto add_function = [&](std::uint64_t target) {
        const Symbol* symbol = binary.symbol(target);
        if (symbol != nullptr && symbol->address == target) targets[target] = symbol->name;
    };
    if (binary.file().machine() == Machine::aarch64) {
        for (std::size_t at = 0; at + 4 <= code.size(); at += 4) {
            const auto word = base::load<std::uint32_t>(&code[at]);
            const bool branches = (word & 0x7c000000) == 0x14000000;  // b, bl
            if (branches) add_function(address + at + (static_cast<std::int32_t>(word << 6) >> 4));
        }
        return targets;
    }
    for (std::size_t at = 0; at + 5 <= code.size(); ++at) {
        const std::uint64_t target = address + at + 5 + base::load<std::int32_t>(&code[at + 1]);
        const std::uint8_t prefix = at > 0 ? code[at - 1] : 0;
        if (code[at] == 0xe8 || code[at] == 0xe9 || (prefix == 0x0f && (code[at] & 0xf0) == 0x80)) {
            add_function(target);
        } else if (prefix == 0xff && (code[at] == 0x15 || code[at] == 0x25)) {
            const auto slot = binary.got_slots().find(target);
            if (slot != binary.got_slots().end()) targets.insert(*slot);
        }
    }
    return targets;
}

}  // namespace prof::binary
