#include "unwind/expression.hpp"

#include <dwarf.h>

#include <algorithm>

namespace prof::unwind {
namespace {

using Value = std::optional<std::uint64_t>;

constexpr int most_steps = 1000;

/// Remembers any misuse, so that the evaluator checks once per operation.
class Operands {
public:
    void push(Value value) noexcept {
        failed_ |= !value || size_ == values_.size();
        if (!failed_) values_[size_++] = *value;
    }
    std::uint64_t pick(std::uint64_t depth) noexcept {
        failed_ |= depth >= size_;
        return failed_ ? 0 : values_[size_ - 1 - depth];
    }
    std::uint64_t pop() noexcept {
        const std::uint64_t value = pick(0);
        if (!failed_) --size_;
        return value;
    }
    bool failed() const noexcept { return failed_; }

private:
    std::array<std::uint64_t, 64> values_{};
    std::size_t size_ = 0;
    bool failed_ = false;
};

Value plus(Value value, std::uint64_t offset) noexcept {
    return value ? Value(*value + offset) : std::nullopt;
}

// clang-format off
Value combine(std::uint8_t code, std::uint64_t left, std::uint64_t right) noexcept {
    const auto signed_left = static_cast<std::int64_t>(left);
    const auto signed_right = static_cast<std::int64_t>(right);
    switch (code) {
        case DW_OP_and: return left & right;
        case DW_OP_or: return left | right;
        case DW_OP_xor: return left ^ right;
        case DW_OP_plus: return left + right;
        case DW_OP_minus: return left - right;
        case DW_OP_mul: return left * right;
        case DW_OP_mod: return right != 0 ? Value(left % right) : std::nullopt;
        case DW_OP_div: return right == 0 ? Value() : signed_right == -1 ? -left : signed_left / signed_right;
        case DW_OP_shl: return right < 64 ? left << right : 0;
        case DW_OP_shr: return right < 64 ? left >> right : 0;
        case DW_OP_shra: return signed_left >> std::min<std::uint64_t>(right, 63);
        case DW_OP_eq: return left == right;
        case DW_OP_ne: return left != right;
        case DW_OP_lt: return signed_left < signed_right;
        case DW_OP_le: return signed_left <= signed_right;
        case DW_OP_gt: return signed_left > signed_right;
        case DW_OP_ge: return signed_left >= signed_right;
        default: return std::nullopt;
    }
}

void apply(const binary::Operation& op, Operands& operands, const Registers& registers, const StackDump& stack, Value cfa) noexcept {
    if (op.code >= DW_OP_lit0 && op.code <= DW_OP_lit31) return operands.push(op.code - DW_OP_lit0);
    if (op.code >= DW_OP_const1u && op.code <= DW_OP_consts) return operands.push(op.first);
    if (op.code >= DW_OP_breg0 && op.code <= DW_OP_breg31) {
        return operands.push(plus(registers.get(op.code - DW_OP_breg0), op.first));
    }
    switch (op.code) {
        case DW_OP_nop: return;
        case DW_OP_bregx: return operands.push(plus(registers.get(op.first), op.second));
        case DW_OP_call_frame_cfa: return operands.push(cfa);
        case DW_OP_dup: return operands.push(operands.pick(0));
        case DW_OP_over: return operands.push(operands.pick(1));
        case DW_OP_pick: return operands.push(operands.pick(op.first));
        default: break;
    }
    const std::uint64_t top = operands.pop();
    switch (op.code) {
        case DW_OP_drop: return;
        case DW_OP_deref: return operands.push(stack.read(top));
        case DW_OP_deref_size: {
            const Value word = op.first - 1 < 8 ? stack.read(top) : std::nullopt;
            return operands.push(word ? Value(*word & UINT64_MAX >> (64 - 8 * op.first)) : word);
        }
        case DW_OP_plus_uconst: return operands.push(top + op.first);
        case DW_OP_neg: return operands.push(-top);
        case DW_OP_not: return operands.push(~top);
        case DW_OP_abs: return operands.push(top >> 63 != 0 ? -top : top);
        default: break;
    }
    const std::uint64_t second = operands.pop();
    if (op.code != DW_OP_swap && op.code != DW_OP_rot) return operands.push(combine(op.code, second, top));
    const Value third = op.code == DW_OP_rot ? Value(operands.pop()) : std::nullopt;
    operands.push(top);
    if (third) operands.push(third);
    operands.push(second);
}
// clang-format on

}  // namespace

Value evaluate(const binary::Expression& expression, const Registers& registers, const StackDump& stack,
               Value cfa) noexcept {
    Operands operands;
    auto next = expression.begin();
    for (int steps = 0; next != expression.end(); ++steps) {
        if (steps == most_steps || operands.failed()) return std::nullopt;
        const binary::Operation& op = *next++;
        if (op.code != DW_OP_skip && op.code != DW_OP_bra) {
            apply(op, operands, registers, stack, cfa);
        } else if (op.code == DW_OP_skip || operands.pop() != 0) {
            const std::uint64_t target = op.offset + 3 + static_cast<std::int16_t>(op.first);
            next = std::find_if(expression.begin(), expression.end(),
                                [&](const binary::Operation& other) { return other.offset == target; });
            if (next == expression.end() && target < expression.back().offset) return std::nullopt;
        }
    }
    const std::uint64_t result = operands.pop();
    return operands.failed() ? std::nullopt : Value(result);
}

}  // namespace prof::unwind
