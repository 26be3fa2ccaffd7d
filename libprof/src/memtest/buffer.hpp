#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/mapping.hpp"

namespace prof::memtest {

/// Throws for a size of zero, or of more than is available.
std::uint64_t checked_size(std::uint64_t size);

/// Filled memory, in small pages or, as far as the kernel obliges, in huge ones.
class Buffer {
public:
    /// Checks the size first.
    Buffer(std::uint64_t size, bool huge_pages);

    char* data() const noexcept { return data_; }
    std::uint64_t size() const noexcept { return size_; }
    double huge_share() const noexcept { return huge_share_; }
    /// A note, if huge pages were asked for and not granted.
    std::optional<std::string> shortfall() const;

private:
    std::uint64_t size_;
    bool wants_huge_pages_;
    std::uint64_t page_;
    base::Mapping mapping_;
    char* data_;
    double huge_share_ = 0;
};

}  // namespace prof::memtest
