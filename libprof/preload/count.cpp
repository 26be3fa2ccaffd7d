// LD_PRELOAD this to get the report of <prof/self_profile.h> for a whole program, with its threads and
// children.
#include <dlfcn.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "base/file.hpp"
#include "capi/session.hpp"

namespace {

// A copy of stdout or stderr, since programs such as coreutils close those on their way out.
class KeptStream {
public:
    void keep(int original) {
        original_ = original;
        copy_ = fcntl(original, F_DUPFD_CLOEXEC, 100);  // Clear of the numbers that shell scripts pick.
        fstat(copy_, &identity_);
    }
    void write(std::string_view text) const {
        struct stat now {};
        const bool kept =
            fstat(copy_, &now) == 0 && now.st_dev == identity_.st_dev && now.st_ino == identity_.st_ino;
        prof::base::write_all(kept ? copy_ : original_, text.data(), text.size());
    }
    void restore() const {
        if (fcntl(original_, F_GETFD) < 0) dup2(copy_, original_);
    }

private:
    int original_ = -1;
    int copy_ = -1;
    struct stat identity_ {};
};

std::atomic<prof::capi::Session*> session = nullptr;
pid_t owner = 0;
KeptStream output;
KeptStream errors;

// Children inherit LD_PRELOAD, and a report from each would end up in their pipes. They are part of the first
// process's counts instead. That process keeps its pid, and so its claim, when it execs.
bool claim_report() {
    constexpr const char* claim = "PROF_COUNTED_PID";
    const std::string own = std::to_string(getpid());
    if (const char* claimed = secure_getenv(claim)) {
        if (own == claimed) prof::capi::warn("the program called exec, so counting starts again from 0");
        return own == claimed;
    }
    // bash has a setenv of its own, which does not work this early.
    if (const auto set = reinterpret_cast<decltype(&setenv)>(dlsym(RTLD_NEXT, "setenv")))
        set(claim, own.c_str(), 1);
    return true;
}

[[gnu::constructor]] void begin() {
    if (!claim_report()) return;
    session = prof::capi::Session::from_environment({.inherit = true}).release();
    if (session == nullptr) return prof::capi::warn("nothing is counted: name some events in PROF_EVENTS");
    owner = getpid();
    output.keep(STDOUT_FILENO);
    errors.keep(STDERR_FILENO);
    session.load()->start();
}

void finish(bool may_allocate) {
    prof::capi::Session* own = getpid() == owner ? session.exchange(nullptr) : nullptr;
    if (own == nullptr) return;
    if (!own->is_intact())
        return errors.write("prof: the program closed the counters' descriptors, so there are no counts\n");
    own->stop();
    if (may_allocate) std::fflush(nullptr);
    output.write(own->report());
    if (!may_allocate) return;
    errors.restore();
    own->explain();
}

[[gnu::destructor]] void end() {
    finish(true);
}

}  // namespace

// Some shells end this way, which runs no destructors.
extern "C" PROF_API void _exit(int status) {
    finish(false);
    while (true) syscall(SYS_exit_group, status);
}

extern "C" PROF_API void _Exit(int status) noexcept {
    _exit(status);
}
