#include "interrupts.hpp"

#include <fmt/core.h>
#include <sys/signalfd.h>

#include <cstring>

namespace prof::cli {

Interrupts::Interrupts() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    struct sigaction hangup {};
    sigaction(SIGHUP, nullptr, &hangup);
    if (hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // As nohup leaves it.
    descriptor_ = base::Descriptor(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
    if (!descriptor_) throw base::system_error("cannot watch for signals", errno);
    pthread_sigmask(SIG_BLOCK, &signals, &original_mask_);

    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    std::signal(SIGCHLD, SIG_DFL);  // Ignored, it would discard the command's status.
}

Interrupts::~Interrupts() {
    while (take() != 0) {
    }
    pthread_sigmask(SIG_SETMASK, &original_mask_, nullptr);
}

int Interrupts::take(const Command* command) {
    signalfd_siginfo info{};
    if (base::read_some(descriptor_.get(), &info, sizeof info) != sizeof info) return 0;
    last_ = static_cast<int>(info.ssi_signo);
    const bool from_keyboard = last_ == SIGINT && info.ssi_code == SI_KERNEL;
    if (command != nullptr && !from_keyboard) command->send_signal(last_);
    return last_;
}

std::string describe(const CommandExit& exit) {
    if (exit.signal == 0) return fmt::format("exited with status {}", exit.code);
    return fmt::format("was ended by signal {} ({})", exit.signal, strsignal(exit.signal));
}

}  // namespace prof::cli
