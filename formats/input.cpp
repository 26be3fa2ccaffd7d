#include "input.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

namespace prof::formats {

Input::Input(const std::string& path, const ReadOptions& options)
    : name_(path == "-" ? "standard input" : "'" + path + "'"),
      options_(options),
      file_(path == "-" ? base::Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3))
                        : base::open_for_reading(path, O_NOCTTY)) {
    struct stat status {};
    if (!file_ || fstat(file_.get(), &status) != 0) {
        const int error = errno;
        throw base::system_error("cannot read " + name_, error,
                                 error == EACCES
                                     ? "A recording is private to its maker: have them chown it."
                                     : "Name a recording with -i, or make one with 'prof record'.");
    }
    if (isatty(file_.get()) != 0) {
        throw Error(ErrorCode::invalid_argument, name_ + " is a terminal",
                    "Pipe a recording in, or name one with -i.");
    }
    seekable_ = S_ISREG(status.st_mode) && lseek(file_.get(), 0, SEEK_CUR) == 0;
    size_ = seekable_ ? status.st_size : 0;
    start_.resize(start_size);
    std::size_t filled = 0;
    for (std::size_t count = 1; filled < start_size && count > 0; filled += count)
        count = read_file(std::span(start_).subspan(filled));
    start_.resize(filled);
}

std::size_t Input::read(std::span<std::uint8_t> buffer) {
    std::size_t count = 0;
    if (position_ < start_.size()) {
        count = std::min<std::size_t>(buffer.size(), start_.size() - position_);
        std::copy_n(start_.begin() + position_, count, buffer.begin());
    } else {
        count = read_file(buffer);
    }
    report_progress(position_ += count);
    return count;
}

void Input::make_seekable() {
    if (seekable_) return;
    const char* folder = std::getenv("TMPDIR");
    std::string path = std::string(folder != nullptr && *folder != 0 ? folder : "/tmp") + "/prof-XXXXXX";
    const auto failure = [&] {
        return base::system_error("cannot copy " + name_ + " to '" + path + "'", errno,
                                  "Name the file with -i, or set TMPDIR to another folder.");
    };
    base::Descriptor copy(mkostemp(path.data(), O_CLOEXEC));
    if (!copy) throw failure();
    ::unlink(path.c_str());
    std::vector<std::uint8_t> buffer(256 << 10);
    while (const std::size_t count = read(buffer)) {
        if (!base::write_all(copy.get(), buffer.data(), count)) throw failure();
    }
    file_ = std::move(copy);
    seekable_ = true;
    size_ = position_;
}

std::vector<std::uint8_t> Input::read_at(std::uint64_t offset, std::uint64_t size) const {
    const auto past_end = [] {
        return Error(ErrorCode::bad_format, "a section lies past the end of the file");
    };
    if (offset > size_ || size > size_ - offset) throw past_end();
    std::vector<std::uint8_t> bytes(size);
    for (std::size_t filled = 0; filled < size;) {
        const ssize_t count =
            TEMP_FAILURE_RETRY(pread(file_.get(), &bytes[filled], size - filled, offset + filled));
        if (count < 0) throw base::system_error("cannot read " + name_, errno);
        if (count == 0) throw past_end();
        filled += count;
    }
    return bytes;
}

void Input::report_progress(std::uint64_t done) const {
    // A recording in progress outgrows the size that it had.
    if (options_.progress) options_.progress(done, seekable_ ? std::max(size_, done) : 0);
}

std::size_t Input::read_file(std::span<std::uint8_t> buffer) {
    const ssize_t count = base::read_some(file_.get(), buffer.data(), buffer.size());
    if (count < 0) throw base::system_error("cannot read " + name_, errno, "Name a recording with -i.");
    return count;
}

}  // namespace prof::formats
