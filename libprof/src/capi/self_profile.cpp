#include <prof/self_profile.h>

#include <cstdio>

#include "capi/session.hpp"

namespace {

// No destructor, so that an atexit() handler can still report.
thread_local prof::capi::Session* session = nullptr;

}  // namespace

void prof_self_begin() {
    prof_self_end();
    session = prof::capi::Session::from_environment({}).release();
}

void prof_self_start() {
    if (session != nullptr) session->start();
}

void prof_self_snap() {
    if (session != nullptr) session->snap();
}

void prof_self_stop() {
    if (session != nullptr) session->stop();
}

void prof_self_report() {
    if (session == nullptr) return;
    const std::string_view report = session->report();
    std::fwrite(report.data(), 1, report.size(), stdout);
    std::fflush(stdout);
    session->explain();
}

void prof_self_end() {
    delete session;
    session = nullptr;
}
