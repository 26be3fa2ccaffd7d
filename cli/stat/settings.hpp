#pragma once

#include <prof/events.hpp>
#include <prof/target.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"

namespace prof::cli::stat {

using Milliseconds = std::chrono::milliseconds;

enum class Format { text, csv, json };

struct Settings {
    std::vector<Event> events;
    Target target;
    std::vector<std::string> command;
    std::vector<std::string> baseline;
    std::optional<std::string> pre;
    std::optional<std::string> post;
    bool inherit = true;
    bool per_place = false;  ///< A line for each CPU or thread.
    bool scale = true;
    std::int64_t runs = 1;  ///< 0 until interrupted.
    Milliseconds delay{};
    Milliseconds timeout{};
    Milliseconds interval{};
    std::int64_t interval_count = 0;

    Format format = Format::text;
    std::string separator;
    bool group_digits = false;
};

Settings read_settings(const Arguments& arguments);

}  // namespace prof::cli::stat
