#pragma once

#include <string>

#include "base/file.hpp"

namespace prof::calls {

/// The installed shim, under a name that LD_PRELOAD can hold for as long as this object lives.
class ShimPath {
public:
    /// Throws if there is no shim.
    ShimPath();
    const std::string& text() const noexcept { return text_; }

private:
    base::Descriptor folder_;
    std::string text_;
};

}  // namespace prof::calls
