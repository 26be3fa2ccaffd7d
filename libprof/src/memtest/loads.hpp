#pragma once

#include <cstdint>
#include <random>

namespace prof::memtest {

/// A random cycle of pointers through the first lines of a buffer, one pointer to a line.
class PointerChain {
public:
    PointerChain(char* buffer, std::uint64_t line_bytes);

    /// Takes in the lines up to `bytes`.
    void extend(std::uint64_t bytes);
    /// Goes on from where the last call ended. Each load waits for the one before.
    void chase(std::uint64_t loads) noexcept;
    std::uint64_t lines() const noexcept { return lines_; }

private:
    void*& link(std::uint64_t line) const noexcept;

    char* buffer_;
    std::uint64_t line_bytes_;
    std::uint64_t lines_ = 1;
    void* position_;
    std::mt19937_64 random_{1};
};

/// The widest load that this CPU has.
unsigned vector_bytes();

inline constexpr std::uint64_t read_unit = 512;
/// Loads all of an aligned buffer, whose size is a multiple of read_unit, `passes` times.
void read_passes(const char* buffer, std::uint64_t bytes, std::uint64_t passes);

}  // namespace prof::memtest
