#include "unwind/rules.hpp"

#include <algorithm>
#include <string_view>

namespace prof::unwind {
namespace {

using binary::Binary;
using binary::Symbol;
using Kind = Rule::Kind;
using namespace std::string_view_literals;

// Go's tables mark neither the bottom of a stack nor a move to another one.
constexpr std::string_view go_outermost[] = {"runtime.goexit", "runtime.mstart", "runtime.rt0_go"};
constexpr std::string_view go_switches_stack[] = {
    "runtime.systemstack", "runtime.mcall", "runtime.morestack",   "runtime.asmcgocall",
    "runtime.gogo",        "gogo",          "runtime.cgocallback", "runtime.nanotime1",
    "runtime.walltime",    "time.now",      "runtime.clone"};

bool is_one_of(std::span<const std::string_view> names, std::string_view name) {
    if (name.ends_with(".abi0")) name.remove_suffix(5);
    return std::find(names.begin(), names.end(), name) != names.end();
}

std::string code_at(const Binary& binary, std::uint64_t address, std::uint64_t size) {
    return std::string(base::as_text(binary.read_code(address, size)));
}

// As at a function's first instruction, or with `pushed` more bytes on the stack.
Rule frameless(Machine machine, std::int32_t pushed = 0) {
    const RegisterRoles roles = roles_of(machine);
    Rule rule{
        Kind::table, false, {.cfa_register = roles.stack_pointer, .return_register = roles.return_address}};
    if (machine == Machine::x86_64) {
        rule.row.cfa_offset = 8 + pushed;
        rule.row.saved = {{roles.return_address, -8}};
    }
    return rule;
}

// The return from a signal handler has no table in musl, nor in aarch64's vDSO. The stack holds a ucontext_t.
std::optional<Rule> signal_return(const Binary& binary, std::uint64_t address) {
    const Machine machine = binary.file().machine();
    const bool x86 = machine == Machine::x86_64;
    const auto system_call = x86 ? "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv : "\x68\x11\x80\xd2\x01\0\0\xd4"sv;
    // Either the address is one short of it, being a return address, or a sample fell inside it.
    if (code_at(binary, address - 8, 9 + system_call.size()).find(system_call) == std::string::npos)
        return {};
    const RegisterRoles roles = roles_of(machine);
    Rule rule{Kind::table, true, {roles.stack_pointer, roles.program_counter, true}};
    constexpr std::uint8_t x86_order[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16};
    for (std::uint8_t slot = 0; slot <= roles.program_counter; ++slot) {
        rule.row.saved.push_back({x86 ? x86_order[slot] : slot, (x86 ? 40 : 312) + 8 * slot});
    }
    return rule;
}

// A frame pointer is believed only where the function has set one up: else it is still some caller's, and
// following it would silently skip frames.
Rule from_prologue(const Binary& binary, const Symbol& function, std::uint64_t address) {
    const Machine machine = binary.file().machine();
    const bool x86 = machine == Machine::x86_64;
    const std::uint64_t into = address - function.address;
    const std::string before = code_at(binary, function.address, std::min<std::uint64_t>(into, 4096));
    if (function.name.ends_with("@plt")) {
        const bool pushed = x86 && before.size() == 11 && before[6] == '\x68';
        return frameless(machine, pushed ? 8 : 0);
    }
    const auto landing_pad = x86 ? "\xf3\x0f\x1e\xfa"sv : "\x5f\x24\x03\xd5"sv;
    const auto return_instruction = x86 ? "\xc3"sv : "\xc0\x03\x5f\xd6"sv;
    const bool is_cold_part = function.name.find(".cold") != std::string_view::npos;
    if ((into == 0 && !is_cold_part) || before == landing_pad) return frameless(machine);
    if (code_at(binary, address, return_instruction.size()) == return_instruction) return frameless(machine);
    const auto sets_frame_pointer = x86 ? "\x48\x89\xe5"sv : "\xfd\x03\x00\x91"sv;
    // V8's built-ins, as in node, run in the frame of the JavaScript function that they serve.
    const bool framed =
        before.find(sets_frame_pointer) != std::string::npos || function.name.starts_with("Builtins_");
    return {framed ? Kind::frame_pointer : Kind::no_information};
}

Rule compile(Binary& binary, std::uint64_t address) {
    if (binary.file().machine() == Machine::other) return {Kind::no_information};
    const Symbol* symbol = binary.symbol(address);
    if (symbol != nullptr && is_one_of(go_outermost, symbol->name)) return {Kind::outermost};
    if (symbol != nullptr && is_one_of(go_switches_stack, symbol->name)) return {Kind::switches_stack};
    if (symbol == nullptr || !symbol->holds(address + 1)) {
        const Symbol* next = binary.symbol(address + 1);
        const bool starts_coroutine =
            next != nullptr && (next->name == "__start_context" || next->name == "__startcontext");
        if (starts_coroutine) return {Kind::outermost, true};
    }
    if (auto row = binary.call_frames().row(address)) {
        if (row->outermost) return {Kind::outermost};
        return {Kind::table, row->signal_frame, std::move(*row)};
    }
    // ld.so's entry code has no table.
    constexpr std::uint64_t entry_code_size = 96;
    const bool is_entry = binary.file().entry() != 0 && address - binary.file().entry() < entry_code_size;
    if (is_entry && (symbol == nullptr || symbol->name == "_start" || symbol->name == "_dl_start_user")) {
        return {Kind::outermost};
    }
    if (auto rule = signal_return(binary, address)) return std::move(*rule);
    return symbol != nullptr ? from_prologue(binary, *symbol, address) : Rule{Kind::frame_pointer};
}

bool uses_frame_pointer(Machine machine, const binary::FrameRow& row) {
    const std::uint8_t frame_pointer = roles_of(machine).frame_pointer;
    if (row.signal_frame) return false;
    if (machine == Machine::x86_64) return row.cfa_register == frame_pointer || !row.cfa_expression.empty();
    return std::any_of(row.saved.begin(), row.saved.end(),
                       [&](const auto& saved) { return saved.number == frame_pointer; });
}

}  // namespace

const Rule& RuleTable::rule(Binary& binary, std::uint64_t address) {
    Rule rule = compile(binary, address);
    if (!is_go_) is_go_ = binary.file().section(".gopclntab") != nullptr;
    // Go keeps frame pointers, though its tables never mention them.
    rule.off_chain =
        rule.kind == Kind::table && !*is_go_ && !uses_frame_pointer(binary.file().machine(), rule.row);
    return *rules_.insert(std::move(rule)).first;
}

bool follows_call(const Binary& binary, std::uint64_t return_address) {
    const std::vector<std::uint8_t> code = binary.read_code(return_address - 8, 8);
    if (code.size() != 8) return false;
    if (binary.file().machine() == Machine::aarch64) {
        const auto word = base::load<std::uint32_t>(&code[4]);
        return (word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000;  // bl, blr
    }
    const auto indirect_call_of = [&](std::size_t size) {
        return code[8 - size] == 0xff && (code[9 - size] & 0x38) == 0x10;
    };
    constexpr std::size_t sizes[] = {2, 3, 4, 6, 7};
    return code[3] == 0xe8 || std::any_of(std::begin(sizes), std::end(sizes), indirect_call_of);
}

}  // namespace prof::unwind
