#include "analysis/templates.hpp"

#include <prof/analysis.hpp>

#include <algorithm>
#include <map>

namespace prof {
namespace {

constexpr std::size_t npos = std::string_view::npos;

struct Piece {
    std::string_view text;
    bool folded = false;  // One template argument or several, shown as "...".
};
using Pieces = std::vector<Piece>;

// The length of the text at `at` whose angle brackets are no brackets, as in "operator<< "; else 0.
std::size_t operator_length(std::string_view text, std::size_t at) {
    if (text.substr(at).starts_with("->")) return 2;
    if (!text.substr(0, at).ends_with("operator")) return 0;
    for (const std::string_view sign : {"<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "<", ">"}) {
        if (text.substr(at).starts_with(sign)) return sign.size();
    }
    return 0;
}

// Where the template argument that starts at `at` ends: at a comma, a closing bracket or the text's end.
std::size_t argument_end(std::string_view text, std::size_t at) {
    int angles = 0;
    int parentheses = 0;  // Inside these, < and > may be comparisons.
    while ((at = text.find_first_of("<>(){},-", at)) != npos) {
        if (const std::size_t length = operator_length(text, at)) {
            at += length;
            continue;
        }
        const char letter = text[at];
        if (letter == '(' || letter == '{') ++parentheses;
        if (letter == ')' || letter == '}') --parentheses;
        if (parentheses == 0) {
            if (angles == 0 && (letter == ',' || letter == '>')) return at;
            angles += static_cast<int>(letter == '<') - static_cast<int>(letter == '>');
        }
        ++at;
    }
    return text.size();
}

// Rust's "<T as Trait>::f" and "ptr::<impl T>::f" open no arguments; "operator< <T>" does.
bool opens_arguments(std::string_view text, std::size_t at) {
    if (at == 0 || text[at - 1] == ':') return false;
    return text[at - 1] != ' ' || (at >= 2 && text[at - 2] == '<');
}

// Shows the text, with what is between its outermost angle brackets folded.
Pieces open_one_level(std::string_view text) {
    Pieces pieces;
    std::size_t shown = 0;
    for (std::size_t at = 0; (at = text.find('<', at)) != npos;) {
        const std::size_t length = operator_length(text, at);
        if (length != 0 || !opens_arguments(text, at)) {
            at += std::max<std::size_t>(length, 1);
            continue;
        }
        std::size_t end = argument_end(text, ++at);
        while (end < text.size() && text[end] == ',') end = argument_end(text, end + 1);
        if (end == text.size()) break;
        if (end == at) continue;
        pieces.push_back({text.substr(shown, at - shown)});
        pieces.push_back({text.substr(at, end - at), true});
        shown = at = end;
    }
    pieces.push_back({text.substr(shown)});
    return pieces;
}

// A folded piece for each argument.
Pieces split_arguments(std::string_view text) {
    Pieces pieces;
    while (true) {
        const std::size_t end = argument_end(text, 0);
        pieces.push_back({text.substr(0, end), true});
        if (end == text.size()) return pieces;
        const std::size_t next = std::min(text.find_first_not_of(' ', end + 1), text.size());
        pieces.push_back({text.substr(end, next - end)});
        text.remove_prefix(next);
    }
}

// Equal for names whose pieces correspond and whose shown pieces are the same.
std::string shape(const Pieces& pieces) {
    std::string text;
    for (const Piece& piece : pieces) text.append(piece.folded ? "\1" : piece.text).push_back('\0');
    return text;
}

std::string render(const Pieces& pieces) {
    std::string text;
    for (const Piece& piece : pieces) {
        if (!piece.folded) {
            text += piece.text;
        } else if (text.ends_with("..., ")) {
            text.resize(text.size() - 2);
        } else {
            text += "...";
        }
    }
    return text;
}

using Group = std::vector<Pieces*>;

// Opens the first piece that differs among names of one shape. False if the names are the same.
bool open_first_difference(const Group& group) {
    const Pieces& first = *group.front();
    for (std::size_t at = 0; at < first.size(); ++at) {
        const auto differs = [&](const Pieces* name) { return (*name)[at].text != first[at].text; };
        if (!first[at].folded || std::none_of(group.begin(), group.end(), differs)) continue;
        const std::size_t count = split_arguments(first[at].text).size();
        const bool by_argument =
            count > 1 && std::all_of(group.begin(), group.end(), [&](const Pieces* name) {
                return split_arguments((*name)[at].text).size() == count;
            });
        for (Pieces* name : group) {
            const std::string_view text = (*name)[at].text;
            const Pieces opened = by_argument ? split_arguments(text) : open_one_level(text);
            name->insert(name->erase(name->begin() + at), opened.begin(), opened.end());
        }
        return true;
    }
    return false;
}

}  // namespace

std::string analysis::replace_arguments(std::string_view name, std::string_view replacement) {
    std::string text;
    std::size_t closing_bracket = 0;
    for (const Piece& piece : open_one_level(name)) {
        if (piece.folded) {
            text.pop_back();
            text += replacement;
        } else {
            text += piece.text.substr(closing_bracket);
        }
        closing_bracket = piece.folded ? 1 : 0;
    }
    return text;
}

bool is_template(const Function& function) noexcept {
    return function.symbol.starts_with("_Z") || function.kind == FunctionKind::inlined;
}

std::vector<std::string> fold_templates(std::span<const std::string> names) {
    std::vector<Pieces> pieces;
    pieces.reserve(names.size());
    std::vector<Group> unsettled(1);
    for (const std::string& name : names) unsettled[0].push_back(&pieces.emplace_back(open_one_level(name)));
    while (!unsettled.empty()) {
        std::map<std::pair<std::size_t, std::string>, Group> alike;
        for (Pieces* name : unsettled.back()) alike[{name->size(), shape(*name)}].push_back(name);
        unsettled.pop_back();
        for (auto& [look, group] : alike) {
            if (open_first_difference(group)) unsettled.push_back(std::move(group));
        }
    }
    std::vector<std::string> folded;
    folded.reserve(names.size());
    for (const Pieces& name : pieces) folded.push_back(render(name));
    return folded;
}

}  // namespace prof
