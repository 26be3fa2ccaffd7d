#include "binary/kernel_symbols.hpp"

#include <elf.h>

#include <algorithm>

#include "base/text.hpp"

namespace prof::binary {
namespace {

// No kernel function is this long: an address so far past a symbol is in code that kallsyms does not list.
constexpr std::uint64_t largest_function = 1 << 20;

bool is_code(std::string_view rest) {
    return std::string_view("tTwW").find(rest.front()) != std::string_view::npos;
}

std::string_view name_in(std::string_view rest) {
    return rest.substr(2, rest.find('\t') - 2);
}

}  // namespace

KernelSymbols::KernelSymbols(std::string kallsyms) : text_(std::move(kallsyms)) {
    for (std::string_view lines = text_; !lines.empty();) {
        std::string_view line = base::take_until(lines, '\n');
        const auto address = base::parse_number<std::uint64_t>(base::take_until(line, ' '), 16);
        // "$x" only marks Arm code.
        if (address.value_or(0) != 0 && line.size() > 2 && line[2] != '$')
            entries_.push_back({*address, line});
    }
    const auto by_address = [](const Entry& one, const Entry& other) { return one.address < other.address; };
    // Only the modules' symbols, at the end, are out of order.
    const auto unsorted = std::is_sorted_until(entries_.begin(), entries_.end(), by_address);
    std::stable_sort(unsorted, entries_.end(), by_address);
    std::inplace_merge(entries_.begin(), unsorted, entries_.end(), by_address);
}

std::optional<KernelSymbols::Match> KernelSymbols::find(std::uint64_t address) const {
    const auto after =
        std::upper_bound(entries_.begin(), entries_.end(), address,
                         [](std::uint64_t wanted, const Entry& entry) { return wanted < entry.address; });
    if (after == entries_.begin()) return std::nullopt;
    // Of several names for one address, perf too takes the last.
    const Entry& entry = *std::prev(after);
    const std::uint64_t size = after != entries_.end() ? after->address - entry.address : largest_function;
    if (!is_code(entry.rest) || address - entry.address >= largest_function) return std::nullopt;
    std::string_view module = entry.rest;
    base::take_until(module, '\t');
    return Match{{entry.address, std::min(size, largest_function), name_in(entry.rest)}, module};
}

std::optional<std::uint64_t> KernelSymbols::address_of(std::string_view name) const {
    for (const Entry& entry : entries_) {
        if (name_in(entry.rest) == name) return entry.address;
    }
    return std::nullopt;
}

std::string running_kernel_build_id() {
    const std::string notes = base::read_file("/sys/kernel/notes").value_or("");
    const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
    for (base::Cursor cursor(base::as_bytes(notes)); cursor.rest().size() >= sizeof(Elf64_Nhdr);) {
        const auto note = cursor.read<Elf64_Nhdr>();
        if (padded(note.n_namesz) + padded(note.n_descsz) > cursor.rest().size()) break;
        const std::string_view owner = base::as_c_string(cursor.take(padded(note.n_namesz)));
        const base::Bytes value = cursor.take(padded(note.n_descsz)).first(note.n_descsz);
        if (note.n_type == NT_GNU_BUILD_ID && owner == "GNU") return base::to_hex(value);
    }
    return {};
}

}  // namespace prof::binary
