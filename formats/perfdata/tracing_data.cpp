#include "perfdata/tracing_data.hpp"

#include "base/text.hpp"

namespace prof::formats::perfdata {
namespace {

std::string_view take_c_string(base::Cursor& cursor) {
    return base::as_c_string(cursor.take(base::as_c_string(cursor.rest()).size() + 1));
}

std::string_view take_file(base::Cursor& cursor) {
    return base::as_text(cursor.take(cursor.read<std::uint64_t>()));
}

std::string_view take_value(std::string_view& lines) {
    std::string_view line = base::take_until(lines, '\n');
    base::take_until(line, ':');
    return base::trim(line);
}

void take_system(base::Cursor& cursor, std::string_view system,
                 std::unordered_map<std::uint64_t, Tracepoint>& tracepoints) {
    constexpr std::size_t longest_name = 255;  // It names a folder.
    if (system.size() > longest_name) throw Error(ErrorCode::bad_format, "a tracepoint's name is too long");
    for (auto left = cursor.read<std::uint32_t>(); left > 0; --left) {
        const std::string_view format = take_file(cursor);
        std::string_view lines = format;
        const std::string_view name = take_value(lines);
        if (const auto id = base::parse_number<std::uint16_t>(take_value(lines)))
            tracepoints[*id] = {std::string(system) + ':' + std::string(name), std::string(format)};
    }
}

}  // namespace

std::unordered_map<std::uint64_t, Tracepoint> parse_tracing_data(base::Bytes bytes) {
    constexpr std::string_view magic = "\027\010Dtracing";
    base::Cursor cursor(bytes);
    if (base::as_text(cursor.take(magic.size())) != magic)
        throw Error(ErrorCode::bad_format, "the tracing data has the wrong signature");
    take_c_string(cursor);  // The version.
    cursor.take(6);         // The byte order, and the sizes of a long and a page.
    for (int header = 0; header < 2; ++header) {
        take_c_string(cursor);
        take_file(cursor);
    }
    std::unordered_map<std::uint64_t, Tracepoint> tracepoints;
    take_system(cursor, "ftrace", tracepoints);
    for (auto left = cursor.read<std::uint32_t>(); left > 0; --left)
        take_system(cursor, take_c_string(cursor), tracepoints);
    return tracepoints;
}

}  // namespace prof::formats::perfdata
