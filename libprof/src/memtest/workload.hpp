#pragma once

#include <prof/memtest.hpp>

#include "memtest/buffer.hpp"

namespace prof::memtest {

/// The stride workload, with its buffer filled and ready.
class Workload {
public:
    Workload(const StrideOptions& options, int cpu);
    StrideRun run() const;
    const Buffer& buffer() const noexcept { return buffer_; }

private:
    StrideOptions options_;
    Buffer buffer_;
};

}  // namespace prof::memtest
