// Usage: symbolize BINARY ADDRESS   Names a hex address of an ELF file, innermost inlined function first.
#include <prof/error.hpp>
#include <prof/names.hpp>
#include <prof/symbolize.hpp>

#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    try {
        prof::Symbolizer symbolizer(argv[1]);
        for (const prof::SourcePosition& position : symbolizer.resolve(std::strtoull(argv[2], nullptr, 16))) {
            std::printf("%s:%u\n", prof::printable(position.function + " at " + position.file).c_str(),
                        position.line);
        }
    } catch (const prof::Error& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
