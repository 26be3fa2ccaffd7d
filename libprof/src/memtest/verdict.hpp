#pragma once

#include <prof/memtest.hpp>

namespace prof::memtest {

/// Sets the verdict and its explanation from the rest of the result.
void judge(MemtestResult& result, bool fences);

}  // namespace prof::memtest
