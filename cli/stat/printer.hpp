#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "output.hpp"
#include "stat/settings.hpp"
#include "stat/summary.hpp"

namespace prof::cli::stat {

/// Writes counts in the chosen format, to the chosen place. Each method throws if a write fails.
class Printer {
public:
    Printer(const Settings& settings, const Arguments& arguments);

    void print_interval(const Measurement& interval);
    void print_summary(const Summary& summary, const Summary* baseline);
    /// Prints the notes that have gathered.
    void close();

private:
    void write(const std::string& text);
    std::string format_lines(const std::vector<Line>& lines, std::optional<double> seconds) const;
    void keep_notes(const std::vector<std::string>& notes);

    const Settings& settings_;
    Output output_;
    bool on_stderr_;
    std::string file_to_empty_;  ///< At the first write, so that a run that cannot start costs no old counts.
    std::string preamble_;
    std::size_t intervals_ = 0;
    std::vector<std::string> notes_;
};

}  // namespace prof::cli::stat
