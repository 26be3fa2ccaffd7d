#pragma once

#include <functional>
#include <memory>

#include "ingest/code_module.hpp"
#include "ingest/line_worker.hpp"
#include "symbolize/locate.hpp"

namespace prof::ingest {

/// A mapped ELF file, loaded at its first sample.
class FileModule : public CodeModule {
public:
    FileModule(Profile& profile, const symbolize::Wanted& wanted, std::function<symbolize::Located()> find,
               binary::Aliases aliases, LineWorker* lines);

    LocationId locate(std::uint64_t address, std::uint64_t offset) override;
    const unwind::Rule& rule(std::uint64_t address) override;
    const binary::Binary* binary() const noexcept override { return binary_.get(); }

private:
    void load();

    std::function<symbolize::Located()> find_;  ///< Empty once loaded.
    binary::Aliases aliases_;
    LineWorker* lines_;  ///< Null if lines are left pending.
    std::unique_ptr<binary::Binary> binary_;
    std::shared_ptr<const binary::Image> dwarf_;
    unwind::RuleTable rules_;
};

}  // namespace prof::ingest
