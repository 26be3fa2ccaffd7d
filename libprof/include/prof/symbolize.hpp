#pragma once

#include <prof/export.h>
#include <prof/profile.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace prof {

/// Where binaries and their debug files are looked for, besides their own paths and /usr/lib/debug.
struct BinarySearch {
    std::string symfs;           ///< A folder that stands for the recorded machine's root.
    std::string build_id_cache;  ///< perf's cache, usually ~/.debug.
};

struct SourcePosition {
    std::string function;  ///< Demangled; "[unknown]" where nothing names it.
    std::string file;      ///< Empty without line information.
    std::uint32_t line = 0;
};

/// Names the addresses of one ELF file. For use by one thread at a time.
class PROF_API Symbolizer {
public:
    /// Throws if the file cannot be read as ELF.
    explicit Symbolizer(const std::string& path, const BinarySearch& search = {});
    Symbolizer(Symbolizer&&) noexcept;
    Symbolizer& operator=(Symbolizer&&) noexcept;
    ~Symbolizer();

    /// The innermost inlined function first and the real function last; never empty. `address` is as in the
    /// ELF file: the run-time address less the load bias.
    std::vector<SourcePosition> resolve(std::uint64_t address);
    /// The address at which a byte of the file is loaded.
    std::optional<std::uint64_t> address_of_offset(std::uint64_t file_offset) const;
    /// Lower-case hex; may be empty.
    const std::string& build_id() const noexcept;

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Looks up the lines of locations that are pending, as in a killed recording or an imported perf.data, in
/// binaries on disk that are the same build.
PROF_API void complete_lines(Profile& profile, const BinarySearch& search = {});

/// Adds to `profile.code` those of the functions that it lacks, from binaries on disk that are the same
/// build.
PROF_API void complete_code(Profile& profile, std::span<const FunctionId> functions,
                            const BinarySearch& search = {});

}  // namespace prof
