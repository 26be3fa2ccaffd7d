#pragma once

#include <prof/command.hpp>

#include <csignal>
#include <string>

#include "base/file.hpp"

namespace prof::cli {

/// While it lives, SIGINT, SIGTERM and SIGHUP arrive through a descriptor, so that results can still be
/// written, and a closed pipe or a file size limit is a failed write rather than the end of prof. Make it
/// before any thread or Command.
class Interrupts {
public:
    Interrupts();
    Interrupts(const Interrupts&) = delete;
    ~Interrupts();

    /// For poll(): readable while a signal waits to be taken.
    int descriptor() const noexcept { return descriptor_.get(); }
    /// The signal that waits, or 0. Passes it on to `command`, unless the terminal sent it to both of us.
    int take(const Command* command = nullptr);
    /// The last signal taken, or 0.
    int last() const noexcept { return last_; }

private:
    sigset_t original_mask_{};
    base::Descriptor descriptor_;
    int last_ = 0;
};

/// "exited with status 3", "was ended by signal 11 (Segmentation fault)"
std::string describe(const CommandExit& exit);

}  // namespace prof::cli
