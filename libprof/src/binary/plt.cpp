#include "binary/plt.hpp"

#include <gelf.h>

#include <algorithm>

namespace prof::binary {
namespace {

struct Stub {
    std::uint64_t offset = 0;
    std::uint64_t slot = 0;
};

std::vector<Stub> x86_stubs(base::Bytes code, std::uint64_t address) {
    constexpr std::uint32_t endbr64 = 0xfa1e0ff3;
    std::vector<Stub> stubs;
    for (std::size_t at = 0; at + 6 <= code.size(); ++at) {
        if (code[at] != 0xff || code[at + 1] != 0x25) continue;  // jmp *slot(%rip)
        std::size_t start = at / 8 * 8;
        // mold's stubs set up a register first, which pushes the jump into their second half.
        if (start % 16 == 8 && base::load<std::uint32_t>(&code[start - 8]) == endbr64) start -= 8;
        stubs.push_back({start, address + at + 6 + base::load<std::int32_t>(&code[at + 2])});
    }
    return stubs;
}

std::vector<Stub> aarch64_stubs(base::Bytes code, std::uint64_t address) {
    constexpr std::uint32_t bti_c = 0xd503245f;
    std::vector<Stub> stubs;
    for (std::size_t at = 0; at + 8 <= code.size(); at += 4) {
        const auto adrp = base::load<std::uint32_t>(&code[at]);
        const auto ldr = base::load<std::uint32_t>(&code[at + 4]);
        if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211) continue;  // x16, then x17
        const std::uint64_t bits = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
        const std::int64_t distance = static_cast<std::int64_t>(bits << 43) >> 31;
        const bool guarded = at >= 4 && base::load<std::uint32_t>(&code[at - 4]) == bti_c;
        stubs.push_back(
            {guarded ? at - 4 : at, ((address + at) & ~0xfffULL) + distance + (ldr >> 10 & 0xfff) * 8});
    }
    return stubs;
}

}  // namespace

GotSlots read_got_slots(const ElfFile& file, const SymbolTable& symbols) {
    GotSlots slots;
    const bool x86 = file.machine() == Machine::x86_64;
    for (const Section& section : file.sections()) {
        if (section.type != SHT_RELA || (section.flags & SHF_ALLOC) == 0) continue;
        if (section.link >= file.sections().size()) continue;
        const Section& imports = file.sections()[section.link];
        Elf_Data* relocations = elf_getdata(section.handle, nullptr);
        Elf_Data* import_data = elf_getdata(imports.handle, nullptr);
        GElf_Rela relocation;
        for (int number = 0; gelf_getrela(relocations, number, &relocation) != nullptr; ++number) {
            const auto type = GELF_R_TYPE(relocation.r_info);
            if (type == (x86 ? R_X86_64_IRELATIVE : R_AARCH64_IRELATIVE)) {
                // The addend is the resolver, which bears the function's name.
                const Symbol* resolver = symbols.find(static_cast<std::uint64_t>(relocation.r_addend));
                if (resolver != nullptr) slots[relocation.r_offset] = resolver->name;
            } else if (type == (x86 ? R_X86_64_JUMP_SLOT : R_AARCH64_JUMP_SLOT) ||
                       type == (x86 ? R_X86_64_GLOB_DAT : R_AARCH64_GLOB_DAT)) {
                GElf_Sym symbol;
                if (gelf_getsym(import_data, static_cast<int>(GELF_R_SYM(relocation.r_info)), &symbol) ==
                    nullptr)
                    continue;
                const char* name = elf_strptr(file.handle(), imports.link, symbol.st_name);
                if (name != nullptr) slots[relocation.r_offset] = name;
            }
        }
    }
    return slots;
}

void add_plt_stubs(const ElfFile& file, const GotSlots& slots, SymbolTable& symbols) {
    if (file.machine() == Machine::other) return;
    for (const Section& section : file.sections()) {
        if (!section.name.starts_with(".plt") && section.name != ".iplt") continue;
        const base::Bytes code = file.contents(section);
        auto stubs = (file.machine() == Machine::x86_64 ? x86_stubs : aarch64_stubs)(code, section.address);
        std::erase_if(stubs, [&](const Stub& stub) { return !slots.contains(stub.slot); });
        for (std::size_t number = 0; number < stubs.size(); ++number) {
            const Stub& stub = stubs[number];
            const std::uint64_t end = number + 1 < stubs.size() ? stubs[number + 1].offset : code.size();
            symbols.add_stub(section.address + stub.offset, end - stub.offset,
                             std::string(slots.at(stub.slot)) + "@plt");
        }
    }
}

}  // namespace prof::binary
