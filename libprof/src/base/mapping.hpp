#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <string>
#include <utility>

#include "base/file.hpp"

namespace prof::base {

/// Owns zeroed, anonymous pages.
class Mapping {
public:
    explicit Mapping(std::size_t size, int flags = MAP_PRIVATE)
        : data_(mmap(nullptr, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0)), size_(size) {
        if (data_ != MAP_FAILED) return;
        const int error = errno;
        throw Error(ErrorCode::limit_exceeded,
                    system_error("cannot map " + std::to_string(size) + " bytes", error).cause(),
                    "Ask for less, or raise the memory limit (ulimit -v).");
    }
    Mapping(Mapping&& other) noexcept : data_(std::exchange(other.data_, MAP_FAILED)), size_(other.size_) {}
    ~Mapping() {
        if (data_ != MAP_FAILED) munmap(data_, size_);
    }

    char* data() const noexcept { return static_cast<char*>(data_); }
    std::size_t size() const noexcept { return size_; }

private:
    void* data_;
    std::size_t size_;
};

}  // namespace prof::base
