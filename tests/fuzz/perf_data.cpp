#include <sys/mman.h>
#include <prof/formats/read.hpp>

#include <array>
#include <cstdlib>

#include "base/file.hpp"
#include "check_profile.hpp"

using namespace prof;

namespace {

/// A file is mapped and a pipe is buffered, so inputs take turns.
base::Descriptor hold(const std::uint8_t* data, std::size_t size) {
    constexpr std::size_t pipe_capacity = 64 << 10;
    std::array<int, 2> ends{};
    if (size % 2 == 0 || size > pipe_capacity) {
        ends[0] = memfd_create("perf.data", 0);
        ends[1] = dup(ends[0]);
    } else if (pipe(ends.data()) != 0) {
        std::abort();
    }
    if (!base::write_all(base::Descriptor(ends[1]).get(), data, size)) std::abort();
    lseek(ends[0], 0, SEEK_SET);
    return base::Descriptor(ends[0]);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    if (dup2(hold(data, size).get(), STDIN_FILENO) < 0) std::abort();
    // The seeds' program is under this folder, so stacks are unwound.
    const formats::ReadOptions options{
        .import = {.search = {.symfs = "symfs", .build_id_cache = "symfs"}, .code = true}};
    fuzz::check_reader([&](SampleSink& sink) { return formats::read_profile("-", sink, options); });
    return 0;
}
