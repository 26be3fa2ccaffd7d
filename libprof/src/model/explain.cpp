#include <prof/profile.hpp>

namespace prof {

Explanation explain(StackEnd end) noexcept {
    switch (end) {
        case StackEnd::root:
            return {"the stack is whole", ""};
        case StackEnd::not_recorded:
            return {"callers were not recorded", "Record with --call-graph dwarf."};
        case StackEnd::unverified:
            return {"the frame-pointer chain cannot be checked without its binaries",
                    "Give their folder with --symfs."};
        case StackEnd::dump_too_small:
            return {"the stack is deeper than the bytes copied from it",
                    "Record with --call-graph dwarf,65528, or build with frame pointers and use --call-graph "
                    "fp."};
        case StackEnd::no_unwind_info:
            return {"the code has neither unwind tables nor frame pointers",
                    "Build it with -fasynchronous-unwind-tables or -fno-omit-frame-pointer."};
        case StackEnd::missing_binary:
            return {"a binary was missing, unreadable or another build",
                    "Make it readable; for a perf.data, give its folder with --symfs."};
        case StackEnd::bad_frame:
            return {"the unwind rules led to an impossible frame",
                    "Check the CFI of hand-written assembly and of stack switching in the outermost frame "
                    "shown."};
        case StackEnd::alternate_stack:
            return {"the callers are on another stack, as with an alternate signal stack or Go's runtime",
                    "For a signal handler, install it without SA_ONSTACK."};
        case StackEnd::frame_pointer_lost:
            return {"the frame-pointer chain broke", "Record with --call-graph dwarf."};
        case StackEnd::depth_limit:
            return {"the call chain reached the kernel's depth limit",
                    "Raise kernel.perf_event_max_stack, or record with --call-graph dwarf."};
        case StackEnd::overload:
            return {"the recorder was overloaded and kept less of the stack", "Lower the rate with -F."};
        case StackEnd::no_user_stack:
            return {
                "the kernel could not read the user stack, as during exec and exit, or past a page of it "
                "that is untouched or swapped out",
                ""};
        case StackEnd::damaged:
            return {"part of the recording is damaged", "Use another copy of the file."};
    }
    return {"the stack was cut", ""};
}

Explanation explain(Symbols symbols) noexcept {
    switch (symbols) {
        case Symbols::present:
            return {"has symbols", ""};
        case Symbols::stripped:
            return {"is stripped", "Install its debug symbols, or build it unstripped, and record again."};
        case Symbols::missing:
            return {"was not found or not readable",
                    "For a perf.data, give its folder with --symfs; for JIT code, have the runtime write "
                    "/tmp/perf-PID.map."};
        case Symbols::mismatched:
            return {"on disk is another build than the one that ran",
                    "Give the folder of the right build with --symfs, or record again."};
        case Symbols::hidden:
            return {"hides its addresses", "Record as root with kernel.kptr_restrict at 0 or 1."};
    }
    return {"has no symbols", ""};
}

}  // namespace prof
