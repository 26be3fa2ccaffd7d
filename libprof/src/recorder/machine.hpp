#pragma once

#include <prof/command.hpp>
#include <prof/profile.hpp>
#include <prof/target.hpp>

#include "ingest/ingest.hpp"

// What /proc says of this machine and of the processes that were there before the recording.
namespace prof::recorder {

Origin describe_origin(const Target& target, const Command* command);

/// Tells ingest a process's threads and maps. False if it runs but its maps may not be read.
bool introduce_process(int pid, ingest::Ingest& ingest);

}  // namespace prof::recorder
