// The input is a count of operations, the operations, and then the bytes of a stack. An operation is its code
// and two signed varints.
#include <vector>

#include "storage/columns.hpp"
#include "unwind/expression.hpp"

using namespace prof;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    constexpr std::uint64_t stack_start = 0x1000;
    storage::ColumnReader input({data, size});
    binary::Expression expression;
    try {
        for (unsigned left = input.byte(); left > 0; --left)
            expression.push_back(
                {input.byte(), input.signed_number(), input.signed_number(), 3 * expression.size()});
    } catch (const Error&) {
        return 0;
    }
    unwind::Registers registers;
    for (unsigned number = 1; number < unwind::Registers::count; ++number)
        registers.set(number, stack_start + number - 7);
    const unwind::StackDump stack{stack_start, input.rest()};
    unwind::evaluate(expression, registers, stack, std::nullopt);
    unwind::evaluate(expression, registers, stack, stack_start + 16);
    return 0;
}
