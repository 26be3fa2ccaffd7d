#pragma once

#include <string>

#include "base/cursor.hpp"
#include "base/file.hpp"

namespace prof::storage {

/// Where a recording goes: a new private file, or a pipe or device that exists.
class OutputFile {
public:
    /// Throws unless `path` can be written. A file there stays as it is until the first write.
    explicit OutputFile(std::string path);

    void write(base::Bytes bytes);
    /// Some file systems report a failed write only here.
    void close();

private:
    void check_replaceable() const;
    void create();
    [[noreturn]] void refuse(int error_number) const;
    Error write_error(int error_number) const;

    std::string path_;
    base::Descriptor file_;
};

}  // namespace prof::storage
