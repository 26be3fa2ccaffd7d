#include <prof/formats/read.hpp>
#include <prof/recording.hpp>

#include <algorithm>
#include <cstdlib>

#include "input.hpp"
#include "perfdata/reader.hpp"

namespace prof::formats {
namespace {

Profile read_own_format(Input& input, SampleSink& sink, const ImportOptions& import) {
    Profile profile =
        read_recording([&](std::span<std::uint8_t> buffer) { return input.read(buffer); }, sink);
    const auto pending = [](const Location& location) { return location.lines_pending; };
    if (import.lines && std::any_of(profile.locations.begin(), profile.locations.end(), pending))
        complete_lines(profile, import.search);
    return profile;
}

}  // namespace

Profile read_profile(const std::string& path, SampleSink& sink, const ReadOptions& options) {
    ImportOptions import = options.import;
    if (const char* home = std::getenv("HOME"); home != nullptr && import.search.build_id_cache.empty())
        import.search.build_id_cache = std::string(home) + "/.debug";

    const std::vector<std::string> parts = perfdata::files_of_folder(path);
    Input input(parts.empty() ? path : parts.front(), options);
    if (is_recording(input.start())) return read_own_format(input, sink, import);
    if (perfdata::is_perf_data(input.start())) {
        std::vector<Input> further;
        for (std::size_t part = 1; part < parts.size(); ++part) further.emplace_back(parts[part], options);
        return perfdata::read(input, further, sink, import);
    }
    throw Error(
        ErrorCode::bad_format,
        input.name() + (input.start().empty() ? " is empty" : " is neither a prof recording nor a perf.data"),
        "Make a recording with 'prof record', or name one with -i. Unpack a compressed file first.");
}

}  // namespace prof::formats
