#pragma once

#include <memory>
#include <vector>

#include "binary/jit_symbols.hpp"
#include "ingest/code_module.hpp"

namespace prof::ingest {

/// The code that a process generated, named by its /tmp/perf-PID.map as that file grows.
class JitModule : public CodeModule {
public:
    /// The first of `paths` that exists is read, unless it was last written before `not_before_unix_seconds`:
    /// then an earlier process with this pid left it.
    JitModule(Profile& profile, int pid, std::vector<std::string> paths,
              std::int64_t not_before_unix_seconds);

    LocationId locate(std::uint64_t address, std::uint64_t offset) override;
    const unwind::Rule& rule(std::uint64_t address) override;
    /// Reads new lines, and names the locations that lacked one. True if locate() may now answer differently.
    bool refresh(bool last);

private:
    bool read_more(bool last);
    FunctionId function_of(std::uint32_t entry);

    std::vector<std::string> paths_;
    std::int64_t not_before_;
    std::shared_ptr<const binary::Image> file_;
    binary::JitSymbols symbols_;
    base::IdMap<LocationId> named_locations_;  ///< By entry and offset, since addresses are reused.
    std::vector<LocationId> nameless_;
    bool sampled_ = false;
    bool just_read_ = false;
    bool renamed_ = false;
};

}  // namespace prof::ingest
