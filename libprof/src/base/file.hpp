#pragma once

#include <fcntl.h>
#include <unistd.h>
#include <prof/error.hpp>

#include <cerrno>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <utility>

namespace prof::base {

/// An Error for a failed system call: "`action`: No such file or directory".
inline Error system_error(const std::string& action, int error_number, std::string remedy = {}) {
    ErrorCode code = ErrorCode::io;
    if (error_number == ENOENT) code = ErrorCode::not_found;
    if (error_number == EACCES || error_number == EPERM) code = ErrorCode::permission_denied;
    if (error_number == EMFILE) {
        code = ErrorCode::limit_exceeded;
        remedy = "Raise the limit on open files (ulimit -n).";
    }
    if (error_number == ENOSPC || error_number == EDQUOT) remedy = "Free some space, or write elsewhere.";
    return {code, action + ": " + std::generic_category().message(error_number), std::move(remedy)};
}

/// Owns a file descriptor.
class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int fd) noexcept : fd_(fd) {}
    Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        Descriptor(std::move(other)).swap(*this);
        return *this;
    }
    ~Descriptor() {
        if (fd_ >= 0) ::close(fd_);
    }

    int get() const noexcept { return fd_; }
    int release() noexcept { return std::exchange(fd_, -1); }
    explicit operator bool() const noexcept { return fd_ >= 0; }

private:
    void swap(Descriptor& other) noexcept { std::swap(fd_, other.fd_); }
    int fd_ = -1;
};

/// Empty on failure, with errno set.
inline Descriptor open_for_reading(const std::string& path, int flags = 0) {
    return Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | flags));
}

/// One read(), retried after a signal.
inline ssize_t read_some(int fd, void* buffer, std::size_t size) {
    return TEMP_FAILURE_RETRY(::read(fd, buffer, size));
}

/// The rest of a file, also of one in /proc or /sys, whose size is unknown.
inline std::optional<std::string> read_rest(int fd) {
    constexpr std::size_t step = 4096;
    for (std::string text;;) {
        const std::size_t filled = text.size();
        text.resize(filled + step);
        const ssize_t size = read_some(fd, &text[filled], step);
        if (size < 0) return std::nullopt;
        text.resize(filled + static_cast<std::size_t>(size));
        if (size == 0) return text;
    }
}

inline std::optional<std::string> read_file(const std::string& path) {
    const Descriptor file = open_for_reading(path);
    return file ? read_rest(file.get()) : std::nullopt;
}

/// False on failure, with errno set.
inline bool write_all(int fd, const void* data, std::size_t size) {
    for (const char* next = static_cast<const char*>(data); size > 0;) {
        const ssize_t written = TEMP_FAILURE_RETRY(::write(fd, next, size));
        if (written < 0) return false;
        next += written;
        size -= static_cast<std::size_t>(written);
    }
    return true;
}

}  // namespace prof::base
