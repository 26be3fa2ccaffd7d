#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace prof::ingest {

class CodeModule;

struct Mapping {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t offset = 0;  ///< Of `start`, in the file.
    CodeModule* module = nullptr;
};

/// The code that one process has mapped now. Copies are cheap until either changes, as after a fork.
class AddressSpace {
public:
    /// Replaces whatever it overlaps.
    void add(const Mapping& mapping);
    /// Null if no code is mapped there.
    const Mapping* find(std::uint64_t address) const noexcept;
    bool empty() const noexcept { return !mappings_; }
    /// Two spaces of one version agree on every address that either has mapped, so it can key a cache.
    std::uint64_t version() const noexcept { return version_; }

private:
    std::shared_ptr<std::vector<Mapping>> mappings_;  ///< Ascending.
    std::uint64_t version_ = 0;
};

}  // namespace prof::ingest
