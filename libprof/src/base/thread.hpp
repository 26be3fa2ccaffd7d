#pragma once

#include <pthread.h>

#include <csignal>
#include <memory>
#include <thread>
#include <utility>

namespace prof::base {

/// Starts a named thread that takes none of the host program's signals.
template <class Work>
std::thread start_thread(const char* name, Work&& work) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const auto restore = [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); };
    const std::unique_ptr<sigset_t, decltype(restore)> restore_at_end(&before, restore);
    std::thread thread(std::forward<Work>(work));
    pthread_setname_np(thread.native_handle(), name);
    return thread;
}

}  // namespace prof::base
