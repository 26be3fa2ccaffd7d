#include <fmt/core.h>
#include <prof/names.hpp>

#include <boost/locale/utf.hpp>

// Without this, libiberty declares a basename() that clashes with glibc's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace prof {
namespace {

// Control characters, line separators, and the marks that reorder the text around them.
bool disturbs_display(boost::locale::utf::code_point point) {
    return point < 0x20 || (point >= 0x7f && point < 0xa0) || (point >= 0x2028 && point <= 0x202e) ||
           (point >= 0x2066 && point <= 0x2069);
}

/// Empty if the symbol is malformed or too long. A few hundred bytes that refer back to themselves can
/// spell a name of gigabytes, which is cut off and marked.
std::string expand(const std::string& mangled, int options) {
    constexpr std::size_t longest_symbol = 16384;  // The demangler's stack grows with the symbol.
    constexpr std::size_t longest_name = 256 << 10;
    struct TooLong {};
    const auto append = [](const char* piece, std::size_t size, void* name) {
        if (static_cast<std::string*>(name)->append(piece, size).size() > longest_name) throw TooLong{};
    };
    std::string name;
    try {
        // Rust's older symbols are also valid as C++, so Rust comes first.
        for (const auto demangler : {rust_demangle_callback, cplus_demangle_v3_callback}) {
            if (mangled.size() <= longest_symbol && demangler(mangled.c_str(), options, append, &name) != 0)
                break;
            name.clear();
        }
    } catch (const TooLong&) {
        name += "[cut]";
    }
    return name;
}

}  // namespace

std::string demangle(std::string_view symbol, Parameters parameters) {
    if (!symbol.starts_with("_Z") && !symbol.starts_with("_R")) return std::string(symbol);
    // The demangler knows neither "@plt" nor, when it omits parameters, clones such as ".cold".
    const std::string mangled(symbol.substr(0, symbol.find('@')));
    const int options = DMGL_AUTO | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT |
                        (parameters == Parameters::keep ? DMGL_PARAMS | DMGL_RET_DROP : 0);
    std::string name = expand(mangled, options);
    if (name.empty()) return std::string(symbol);
    if (parameters == Parameters::omit && mangled.find(".cold") != std::string::npos) name += ".cold";
    return name.append(symbol.substr(mangled.size()));
}

std::string printable(std::string_view text) {
    namespace utf = boost::locale::utf;
    std::string safe;
    safe.reserve(text.size());
    for (const char *next = text.data(), *end = next + text.size(); next != end;) {
        const char* start = next;
        const utf::code_point point = utf::utf_traits<char>::decode(next, end);
        if (point == utf::illegal || point == utf::incomplete || disturbs_display(point)) {
            safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
            next = start + 1;
        } else {
            safe.append(start, next);
        }
    }
    return safe;
}

}  // namespace prof
