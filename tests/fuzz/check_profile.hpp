#pragma once

#include <prof/samples.hpp>

#include <functional>

namespace prof::fuzz {

/// Runs a reader. It may refuse its input; otherwise this aborts unless the result keeps every promise of
/// <prof/profile.hpp>, and then draws reports from it.
void check_reader(const std::function<Profile(SampleSink&)>& read);

}  // namespace prof::fuzz
