#include "binary/debug_info.hpp"

#include <dwarf.h>

#include <bit>
#include <filesystem>
#include <set>
#include <unordered_map>

#include "binary/unit_index.hpp"

namespace prof::binary {
namespace {

struct Unit {
    Dwarf_Die lines;  ///< The unit in the binary, which has the line table.
    Dwarf_CU* handle;
};

/// The inlined calls within one out-of-line function.
struct InlineTree {
    struct Call {
        Dwarf_Die die;
        int caller;  ///< -1 for the function itself.
    };
    struct Range {
        std::uint64_t start;
        std::uint64_t end;
        int call;
    };
    std::vector<Call> calls;
    std::vector<Range> ranges;  ///< A call's come after its caller's.

    void add_calls_in(Dwarf_Die& parent, int caller, int depth) {
        Dwarf_Die die;
        if (depth > deepest_nesting || dwarf_child(&parent, &die) != 0) return;
        do {
            const int tag = dwarf_tag(&die);
            if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
                add_calls_in(die, caller, depth + 1);
            } else if (tag == DW_TAG_inlined_subroutine) {
                const int call = static_cast<int>(calls.size());
                calls.push_back({die, caller});
                Dwarf_Addr base = 0;
                Range range{0, 0, call};
                for (std::ptrdiff_t next = 0;
                     (next = dwarf_ranges(&die, next, &base, &range.start, &range.end)) > 0;) {
                    ranges.push_back(range);
                }
                add_calls_in(die, call, depth + 1);
            }
        } while (dwarf_siblingof(&die, &die) == 0);
    }

    int innermost_call(std::uint64_t address) const {
        for (auto range = ranges.rbegin(); range != ranges.rend(); ++range) {
            if (address >= range->start && address < range->end) return range->call;
        }
        return -1;
    }
};

Dwarf_Word number_of(Dwarf_Die die, unsigned attribute) {
    Dwarf_Attribute room;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(&die, attribute, &room), &value);
    return value;
}

const char* text_of(Dwarf_Die die, unsigned attribute) {
    Dwarf_Attribute room;
    return dwarf_formstring(dwarf_attr_integrate(&die, attribute, &room));
}

// The entry that stands inside the function's namespace or class.
Dwarf_Die declaration_of(Dwarf_Die die) {
    for (int hops = 0; hops < 16; ++hops) {
        Dwarf_Attribute room;
        Dwarf_Attribute* origin = dwarf_attr(&die, DW_AT_abstract_origin, &room);
        if (origin == nullptr) origin = dwarf_attr(&die, DW_AT_specification, &room);
        Dwarf_Die next;
        if (dwarf_formref_die(origin, &next) == nullptr) break;
        die = next;
    }
    return die;
}

std::string full_path(const char* folder, std::string_view name) {
    namespace fs = std::filesystem;
    // libdw has already joined the names in the unit's own folder to it.
    const bool joined = folder == nullptr || name.starts_with(std::string(folder) + '/');
    const fs::path path = joined ? fs::path(name) : fs::path(folder) / name;
    std::error_code failed;
    // clang reaches system headers through ".." after a link, which only the file system can follow.
    if (path.is_absolute() && path.native().find("/../") != std::string::npos) {
        if (const fs::path real = fs::canonical(path, failed); !failed) return real;
    }
    return path.lexically_normal();
}

}  // namespace

struct DebugInfo::State {
    std::unique_ptr<ElfFile> file;
    Dwarf* dwarf = nullptr;
    RangeIndex<Unit> units;  ///< libdw's own look-up needs .debug_aranges, which clang leaves out.
    std::unordered_map<const Dwarf_CU*, UnitIndex> indexes;
    std::unordered_map<const void*, InlineTree> trees;
    std::unordered_map<const void*, const InlinedFunction*> function_by_origin;
    std::unordered_map<const char*, const std::string*> path_by_name;
    std::set<InlinedFunction> functions;
    std::set<std::string> paths;

    const Unit* unit_at(std::uint64_t address) const {
        const Unit* unit = units.find(address);
        return unit != nullptr && file->readable() ? unit : nullptr;
    }

    const UnitIndex& index_of(Dwarf_Die die) {
        Dwarf_Die unit{};
        dwarf_diecu(&die, &unit, nullptr, nullptr);
        return indexes.try_emplace(die.cu, unit).first->second;
    }

    const InlineTree* tree_at(const Unit& unit, std::uint64_t address) {
        // With split DWARF the entries are in a .dwo file, which this opens.
        Dwarf_Die split{};
        std::uint8_t type = 0;
        dwarf_cu_info(unit.handle, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
        const bool is_split = type == DW_UT_skeleton && split.addr != nullptr;
        const Dwarf_Die* found = index_of(is_split ? split : unit.lines).function(address);
        if (found == nullptr) return nullptr;
        const auto [tree, added] = trees.try_emplace(found->addr);
        if (Dwarf_Die function = *found; added) tree->second.add_calls_in(function, -1, 0);
        return &tree->second;
    }

    const std::string* path(const Unit& unit, const char* name) {
        if (name == nullptr) return nullptr;
        const std::string*& known = path_by_name[name];
        if (known == nullptr)
            known = &*paths.insert(full_path(text_of(unit.lines, DW_AT_comp_dir), name)).first;
        return known;
    }

    std::string scoped_name(Dwarf_Die die, int depth) {
        die = declaration_of(die);
        const char* name = dwarf_diename(&die);
        const char* nameless = dwarf_tag(&die) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed}";
        const Dwarf_Die* scope = depth < 32 ? index_of(die).scope_of(die) : nullptr;
        return (scope != nullptr ? scoped_name(*scope, depth + 1) + "::" : "") +
               (name != nullptr ? name : nameless);
    }

    const InlinedFunction* inlined_function(const Dwarf_Die& call) {
        Dwarf_Die declaration = declaration_of(call);
        const InlinedFunction*& known = function_by_origin[declaration.addr];
        if (known != nullptr) return known;
        const char* linkage = text_of(call, DW_AT_linkage_name);
        if (linkage == nullptr) linkage = text_of(call, DW_AT_MIPS_linkage_name);
        // GCC gives no linkage name to what is local to a unit; the line then keeps overloads apart.
        const bool mangled =
            linkage != nullptr && (linkage[0] == '_' && (linkage[1] == 'Z' || linkage[1] == 'R'));
        InlinedFunction function{mangled ? linkage : scoped_name(declaration, 0)};
        if (!mangled) dwarf_decl_line(&declaration, &function.declared_at);
        return known = &*functions.insert(std::move(function)).first;
    }
};

DebugInfo::DebugInfo(const std::shared_ptr<const Image>& image) : state_(std::make_unique<State>()) {
    state_->file = ElfFile::open_for_dwarf(image);
    if (!state_->file) return;
    state_->dwarf = dwarf_begin_elf(state_->file->handle(), DWARF_C_READ, nullptr);
    if (!image->unchanged()) return;
    Unit unit{};
    std::uint8_t type = 0;
    while (dwarf_get_units(state_->dwarf, unit.handle, &unit.handle, nullptr, &type, &unit.lines, nullptr) ==
           0) {
        if (type == DW_UT_compile || type == DW_UT_skeleton) state_->units.add_ranges_of(unit.lines, unit);
    }
    state_->units.sort();
}

DebugInfo::~DebugInfo() {
    dwarf_end(state_->dwarf);
}

std::vector<Position> DebugInfo::positions(std::uint64_t address) {
    const Unit* unit = state_->unit_at(address);
    if (unit == nullptr) return {};
    Dwarf_Die unit_die = unit->lines;
    Position position;
    if (Dwarf_Line* row = dwarf_getsrc_die(&unit_die, address)) {
        int line = 0;
        dwarf_lineno(row, &line);
        position = {nullptr, state_->path(*unit, dwarf_linesrc(row, nullptr, nullptr)),
                    static_cast<std::uint32_t>(line)};
    }
    std::vector<Position> chain;
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&unit_die, &files, nullptr);
    const InlineTree* tree = state_->tree_at(*unit, address);
    for (int call = tree != nullptr ? tree->innermost_call(address) : -1; call >= 0;
         call = tree->calls[call].caller) {
        const Dwarf_Die& die = tree->calls[call].die;
        position.inlined = state_->inlined_function(die);
        chain.push_back(position);
        const char* file = dwarf_filesrc(files, number_of(die, DW_AT_call_file), nullptr, nullptr);
        position = {nullptr, state_->path(*unit, file),
                    static_cast<std::uint32_t>(number_of(die, DW_AT_call_line))};
    }
    if (!chain.empty() || position.file != nullptr) chain.push_back(position);
    return chain;
}

std::vector<std::uint64_t> DebugInfo::boundaries(std::uint64_t start, std::uint64_t size) {
    std::vector<std::uint64_t> addresses{start};
    const Unit* unit = state_->unit_at(start);
    if (unit == nullptr) return addresses;
    Dwarf_Die unit_die = unit->lines;
    Dwarf_Lines* rows = nullptr;
    std::size_t count = 0;
    dwarf_getsrclines(&unit_die, &rows, &count);
    const auto address_of = [&](std::size_t row) {
        Dwarf_Addr address = 0;
        dwarf_lineaddr(dwarf_onesrcline(rows, row), &address);
        return address;
    };
    std::size_t row = 0;
    for (std::size_t step = std::bit_floor(count); step > 0; step /= 2) {
        if (row + step < count && address_of(row + step) < start) row += step;
    }
    for (; row < count && address_of(row) < start + size; ++row) addresses.push_back(address_of(row));
    if (const InlineTree* tree = state_->tree_at(*unit, start)) {
        for (const InlineTree::Range& range : tree->ranges)
            addresses.insert(addresses.end(), {range.start, range.end});
    }
    std::erase_if(addresses, [&](std::uint64_t address) { return address - start >= size; });
    std::sort(addresses.begin(), addresses.end());
    addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
    return addresses;
}

}  // namespace prof::binary
