#include "tracepoints.hpp"

#include <fmt/core.h>
#include <prof/names.hpp>

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

extern "C" {
#include <traceevent/event-parse.h>
}

#include "base/cursor.hpp"
#include "base/file.hpp"
#include "base/shared_library.hpp"
#include "base/text.hpp"

namespace prof::cli::script {
namespace {

struct Library {
    base::SharedLibrary file{
        "libtraceevent.so.1",
        "Install libtraceevent (Debian: libtraceevent1), or leave the fields out with -F -trace."};
    decltype(&tep_alloc) alloc = PROF_SYMBOL(file, tep_alloc);
    decltype(&tep_free) free = PROF_SYMBOL(file, tep_free);
    decltype(&tep_set_loglevel) set_loglevel = PROF_SYMBOL(file, tep_set_loglevel);
    decltype(&tep_set_long_size) set_long_size = PROF_SYMBOL(file, tep_set_long_size);
    decltype(&tep_parse_format) parse_format = PROF_SYMBOL(file, tep_parse_format);
    decltype(&tep_parse_kallsyms) parse_kallsyms = PROF_SYMBOL(file, tep_parse_kallsyms);
    decltype(&tep_print_event) print_event = PROF_SYMBOL(file, tep_print_event);
    decltype(&trace_seq_init) seq_init = PROF_SYMBOL(file, trace_seq_init);
    decltype(&trace_seq_reset) seq_reset = PROF_SYMBOL(file, trace_seq_reset);
    decltype(&trace_seq_destroy) seq_destroy = PROF_SYMBOL(file, trace_seq_destroy);
};

struct Format {
    const tep_event* event = nullptr;  ///< Null if it cannot be used.
    std::int64_t least_size = 0;
    bool names_functions = false;
};

bool names_functions(std::string_view format) {
    return format.find("%ps") != std::string_view::npos || format.find("%pS") != std::string_view::npos ||
           format.find("%pf") != std::string_view::npos || format.find("%pF") != std::string_view::npos;
}

/// Whether the running kernel has the function where the recording does, and so is the one recorded.
bool lists(std::string_view kallsyms, const Function& function) {
    const std::string address = fmt::format("{:016x} ", function.address);
    for (auto at = kallsyms.find(address); at != std::string_view::npos;
         at = kallsyms.find(address, at + 1)) {
        std::string_view rest = kallsyms.substr(at + address.size());
        base::take_until(rest, ' ');
        if (rest.substr(0, rest.find_first_of("\t\n")) == function.symbol) return true;
    }
    return false;
}

}  // namespace

struct TracepointPrinter::State {
    State() {
        if (!handle) throw std::bad_alloc();
        library.set_loglevel(TEP_LOG_NONE);
        library.seq_init(&text);
    }
    ~State() { library.seq_destroy(&text); }

    Format parse(const SampledEvent& sampled) {
        const std::string& source = sampled.tracepoint_format;
        std::string_view name = sampled.name;
        tep_event* event = nullptr;
        // The event comes back whenever its fields could be read, and then prints as name=value at worst.
        library.parse_format(handle.get(), &event, source.c_str(), source.size(),
                             std::string(base::take_until(name, ':')).c_str());
        if (event == nullptr) return {};
        Format format{.event = event, .names_functions = names_functions(source)};
        for (const tep_format_field* field : {event->format.common_fields, event->format.fields}) {
            for (; field != nullptr; field = field->next) {
                if (field->offset < 0 || field->size < 0) return {};
                format.least_size = std::max(format.least_size, std::int64_t{field->offset} + field->size);
            }
        }
        return format;
    }

    void load_kernel_names(const Profile& profile, const Function& function) {
        if (tried_kernel_names || function.kind != FunctionKind::symbol ||
            profile.modules[function.module].kind != ModuleKind::kernel) {
            return;
        }
        tried_kernel_names = true;
        const std::string kallsyms = base::read_file("/proc/kallsyms").value_or("");
        if (lists(kallsyms, function)) library.parse_kallsyms(handle.get(), kallsyms.c_str());
    }

    Library library;
    std::unique_ptr<tep_handle, decltype(&tep_free)> handle{library.alloc(), library.free};
    trace_seq text{};
    std::unordered_map<EventId, Format> formats;
    bool tried_kernel_names = false;
    /// A payload, then zeros as far as the 16-bit offset and length of a string in it can point.
    std::vector<std::uint8_t> padded = std::vector<std::uint8_t>(3 << 16);
};

TracepointPrinter::TracepointPrinter(const Origin& origin) : state_(std::make_unique<State>()) {
    const std::string& machine = origin.architecture;
    const bool narrow = machine.ends_with("86") || machine.starts_with("armv") || machine == "arm";
    state_->library.set_long_size(state_->handle.get(), narrow ? 4 : 8);
}

TracepointPrinter::~TracepointPrinter() = default;

std::string TracepointPrinter::print(const Profile& profile, EventId event, FunctionId function,
                                     std::span<const std::uint8_t> payload) {
    State& state = *state_;
    if (!state.formats.contains(event)) state.formats[event] = state.parse(profile.events[event]);
    const Format& format = state.formats[event];
    if (format.event == nullptr) return "[no format] " + base::to_hex(payload);
    if (std::cmp_less(payload.size(), std::max<std::int64_t>(format.least_size, 2)) ||
        payload.size() > UINT16_MAX || base::load<std::uint16_t>(payload.data()) != format.event->id) {
        return "[does not match its format] " + base::to_hex(payload);
    }
    if (format.names_functions) state.load_kernel_names(profile, profile.functions[function]);

    std::copy(payload.begin(), payload.end(), state.padded.begin());
    tep_record record{.size = static_cast<int>(payload.size()), .data = state.padded.data()};
    state.library.seq_reset(&state.text);
    state.library.print_event(state.handle.get(), &state.text, &record, "%s", TEP_PRINT_INFO);
    std::fill_n(state.padded.begin(), payload.size(), 0);
    return printable({state.text.buffer, state.text.len});
}

}  // namespace prof::cli::script
