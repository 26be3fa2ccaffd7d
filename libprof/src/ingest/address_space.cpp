#include "ingest/address_space.hpp"

#include <algorithm>
#include <atomic>

namespace prof::ingest {

void AddressSpace::add(const Mapping& mapping) {
    static std::atomic<std::uint64_t> latest_version = 0;
    if (mapping.start >= mapping.end) return;
    // A JIT compiler announces the same pages again whenever it changes their protection.
    const Mapping* known = find(mapping.start);
    if (known != nullptr && known->module == mapping.module && known->end >= mapping.end &&
        known->offset - known->start == mapping.offset - mapping.start) {
        return;
    }
    version_ = ++latest_version;
    if (mappings_.use_count() != 1) {
        mappings_ = std::make_shared<std::vector<Mapping>>(mappings_ ? *mappings_ : std::vector<Mapping>());
    }
    std::vector<Mapping>& all = *mappings_;
    const auto first = std::partition_point(all.begin(), all.end(),
                                            [&](const Mapping& old) { return old.end <= mapping.start; });
    const auto last =
        std::partition_point(first, all.end(), [&](const Mapping& old) { return old.start < mapping.end; });
    std::vector<Mapping> pieces;
    if (first != last && first->start < mapping.start)
        pieces.push_back({first->start, mapping.start, first->offset, first->module});
    pieces.push_back(mapping);
    if (first != last && std::prev(last)->end > mapping.end) {
        const Mapping& old = *std::prev(last);
        pieces.push_back({mapping.end, old.end, old.offset + (mapping.end - old.start), old.module});
    }
    all.insert(all.erase(first, last), pieces.begin(), pieces.end());
}

const Mapping* AddressSpace::find(std::uint64_t address) const noexcept {
    if (!mappings_) return nullptr;
    const auto found = std::partition_point(mappings_->begin(), mappings_->end(),
                                            [&](const Mapping& mapping) { return mapping.end <= address; });
    return found != mappings_->end() && found->start <= address ? &*found : nullptr;
}

}  // namespace prof::ingest
