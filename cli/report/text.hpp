#pragma once

#include <prof/analysis.hpp>

#include <ostream>
#include <span>

#include "report/findings.hpp"
#include "report/layout.hpp"

namespace prof::cli {

/// `warnings` are those to repeat in the header, for a reader who will not see stderr.
void write_text_report(std::ostream& out, const Summary& summary, std::span<const Section> sections,
                       const ReportRequest& request, std::span<const Warning> warnings,
                       const TextStyle& style);

/// Writes "# LABEL  text", with the texts of all labels aligned. Nothing for an empty text.
void write_fact(std::ostream& out, std::string_view label, std::string_view untrusted,
                const TextStyle& style);
/// The command, cut to the length that a header can bear.
std::string short_command(const Origin& origin, const TextStyle& style);
/// What was lost or cut, in a few words; empty if nothing was.
std::string describe_losses(const Profile& profile);

}  // namespace prof::cli
