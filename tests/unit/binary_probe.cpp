// Prints a line for each hex address on standard input. Usage: binary_probe rules|lines FILE
#include <fmt/core.h>
#include <prof/symbolize.hpp>

#include <iostream>

#include "unwind/rules.hpp"

namespace {

// "CFA_REGISTER+OFFSET REGISTER=cOFFSET ...", by DWARF numbers.
std::string describe(const prof::unwind::Rule& rule) {
    if (rule.kind == prof::unwind::Rule::Kind::outermost) return "outermost";
    if (rule.kind != prof::unwind::Rule::Kind::table) return "none";
    const prof::binary::FrameRow& row = rule.row;
    std::string text =
        row.cfa_expression.empty() ? fmt::format("{}{:+}", row.cfa_register, row.cfa_offset) : "exp";
    for (const auto& saved : row.saved) text += fmt::format(" {}=c{:+}", saved.number, saved.offset);
    for (const auto& computed : row.computed) text += fmt::format(" {}=computed", computed.number);
    return text;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    const bool rules_wanted = std::string_view(argv[1]) == "rules";
    prof::Symbolizer symbolizer(argv[2]);
    const auto binary = prof::binary::Binary::load(prof::binary::Image::open(argv[2]), {});
    prof::unwind::RuleTable rules;
    for (std::uint64_t address = 0; std::cin >> std::hex >> address;) {
        if (rules_wanted) {
            fmt::print("{}\n", describe(rules.rule(*binary, address)));
            continue;
        }
        for (const auto& position : symbolizer.resolve(address)) {
            fmt::print("{}\t{}\t{}\t", position.function, position.file, position.line);
        }
        fmt::print("\n");
    }
}
