#pragma once

#include <prof/calls.hpp>

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "calls/tally.hpp"

namespace prof::calls {

/// Turns the shared tables' numbers into named call sites and programs.
class SiteReader {
public:
    /// What could not be named is explained in `notes`.
    SiteReader(const CallsHeader& header, Blocks blocks, std::vector<std::string>& notes);

    void add_sites(FunctionCalls& function, std::size_t top);

private:
    /// A path and a build id.
    using File = std::pair<std::string, std::string>;
    struct Site {
        unsigned row = 0;
        std::string program;
        File module;
        std::uint64_t address = 0;
        CallSiteCounts counts{};
    };

    std::vector<SourcePosition> resolve(const File& module, std::uint64_t address);
    std::optional<Symbolizer> open(const File& module);

    std::vector<Site> sites_;
    std::map<File, std::optional<Symbolizer>> symbolizers_;
    std::vector<std::string>& notes_;
};

}  // namespace prof::calls
