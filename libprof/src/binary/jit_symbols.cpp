#include "binary/jit_symbols.hpp"

#include "base/text.hpp"

namespace prof::binary {
namespace {

std::optional<std::uint64_t> take_hex(std::string_view& line) {
    line = base::trim(line);
    std::string_view word = line.substr(0, line.find_first_of(" \t"));
    line.remove_prefix(word.size());
    if (word.starts_with("0x") || word.starts_with("0X")) word.remove_prefix(2);
    return base::parse_number<std::uint64_t>(word, 16);
}

}  // namespace

bool JitSymbols::read_more(const Image& file, bool last) {
    if (lseek(file.fd(), static_cast<off_t>(offset_), SEEK_SET) < 0) return false;
    const std::string text = base::read_rest(file.fd()).value_or("");
    std::string_view lines = std::string_view(text).substr(0, last ? text.size() : text.rfind('\n') + 1);
    offset_ += lines.size();
    bool renamed = false;
    while (!lines.empty()) renamed |= add_line(base::take_until(lines, '\n'));
    return renamed;
}

bool JitSymbols::add_line(std::string_view line) {
    const auto start = take_hex(line);
    const auto size = take_hex(line);
    if (!start || !size || *start + *size <= *start || base::trim(line).empty()) return false;
    const std::uint64_t end = *start + *size;
    bool renamed = false;
    auto next = pieces_.lower_bound(end);
    while (next != pieces_.begin() && std::prev(next)->second.end > *start) {
        const auto overlapped = std::prev(next);
        renamed = true;
        if (overlapped->second.end > end) pieces_.emplace(end, overlapped->second);
        overlapped->second.end = *start;
        if (overlapped->first < *start) break;
        next = pieces_.erase(overlapped);
    }
    pieces_[*start] = {end, static_cast<std::uint32_t>(entries_.size())};
    entries_.push_back({*start, *size, std::string(base::trim(line))});
    return renamed;
}

std::optional<std::uint32_t> JitSymbols::find(std::uint64_t address) const {
    const auto after = pieces_.upper_bound(address);
    if (after == pieces_.begin() || std::prev(after)->second.end <= address) return std::nullopt;
    return std::prev(after)->second.entry;
}

}  // namespace prof::binary
