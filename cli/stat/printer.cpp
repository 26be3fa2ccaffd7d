#include "stat/printer.hpp"

#include <fmt/core.h>
#include <prof/names.hpp>

#include <algorithm>
#include <ctime>

#include "base/file.hpp"
#include "stat/machine.hpp"
#include "stat/text.hpp"
#include "terminal.hpp"

namespace prof::cli::stat {
namespace {

int log_descriptor(const Arguments& arguments) {
    return static_cast<int>(arguments.integer("log-fd", 0, INT32_MAX).value_or(STDERR_FILENO));
}

// As in perf, "-o -" changes nothing.
bool writes_file(const Arguments& arguments) {
    return arguments.text("output").value_or("-") != "-";
}

Output open_output(const Arguments& arguments) {
    arguments.exclusive({"output", "log-fd"});
    if (!writes_file(arguments)) return Output(log_descriptor(arguments));
    const std::string path = arguments.text("output").value_or("");
    if (path.empty()) throw UsageError("-o needs the name of a file");
    return Output(path, Output::Mode::append);
}

}  // namespace

Printer::Printer(const Settings& settings, const Arguments& arguments)
    : settings_(settings),
      output_(open_output(arguments)),
      on_stderr_(!writes_file(arguments) && log_descriptor(arguments) == STDERR_FILENO) {
    if (!writes_file(arguments)) return;
    if (!arguments.has("append")) file_to_empty_ = arguments.text("output").value_or("");
    // Scripts skip this comment in CSV; in JSON it would be a line that is no object.
    const std::time_t now = std::time(nullptr);
    if (settings.format != Format::json) preamble_ = fmt::format("# started on {}\n", std::ctime(&now));
}

void Printer::write(const std::string& text) {
    const std::string path = std::exchange(file_to_empty_, {});
    // A pipe or a device has nothing to empty, and gives EINVAL.
    if (!path.empty() && truncate(path.c_str(), 0) != 0 && errno != EINVAL) {
        throw base::system_error(fmt::format("cannot write '{}'", path), errno);
    }
    output_.stream() << std::exchange(preamble_, {});
    if (!(output_.stream() << text << std::flush)) output_.close();
}

std::string Printer::format_lines(const std::vector<Line>& lines, std::optional<double> seconds) const {
    std::string text;
    for (const Line& line : lines) {
        if (settings_.format == Format::text) text += text_line(line, seconds, settings_);
        if (settings_.format == Format::csv) text += csv_line(line, seconds, settings_);
        if (settings_.format == Format::json) text += json_line(line, seconds);
    }
    return text;
}

void Printer::keep_notes(const std::vector<std::string>& notes) {
    for (const std::string& note : notes) {
        if (std::find(notes_.begin(), notes_.end(), note) == notes_.end()) notes_.push_back(note);
    }
}

void Printer::print_interval(const Measurement& interval) {
    constexpr std::size_t intervals_per_heading = 25;
    Summary summary(settings_.scale);
    summary.add(interval);
    const bool heading = settings_.format == Format::text && intervals_++ % intervals_per_heading == 0;
    write((heading ? interval_heading(settings_) : "") +
          format_lines(summary.lines(false), interval.ended_at_ns / 1e9));
    keep_notes(interval.notes);
}

void Printer::print_summary(const Summary& summary, const Summary* baseline) {
    if (settings_.format != Format::text) {
        write(format_lines(summary.lines(settings_.runs > 1, baseline), std::nullopt));
    } else {
        write(baseline != nullptr ? text_comparison(*baseline, summary, settings_)
                                  : text_report(summary, settings_));
    }
    if (baseline != nullptr) keep_notes(baseline->notes());
    keep_notes(summary.notes());
}

void Printer::close() {
    // A script reads CSV or JSON from stderr, where a note would be a line that it cannot parse.
    for (const std::string& note : notes_) {
        if (settings_.format == Format::text) {
            write(fmt::format("{} {}\n", settings_.interval.count() > 0 ? "#" : "", printable(note)));
        } else if (!on_stderr_) {
            notify(note);
        }
    }
    output_.close();
}

}  // namespace prof::cli::stat
