#include "page_text.hpp"

#include <fmt/core.h>
#include <prof/names.hpp>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "text_plot.hpp"

namespace prof::cli {
namespace {

constexpr std::size_t text_width = 100;
constexpr double bar_width = 40;

using Row = std::vector<std::string>;

void write_paragraph(std::ostream& out, const std::string& text) {
    const std::string safe = printable(text);
    std::size_t column = 0;
    for (const std::string_view word : base::split(safe, ' ')) {
        if (column != 0 && column + 1 + word.size() > text_width) {
            out << '\n';
            column = 0;
        }
        out << (column == 0 ? "  " : " ") << word;
        column += word.size() + (column == 0 ? 2 : 1);
    }
    out << '\n';
}

void write_rows(std::ostream& out, std::vector<Row> rows, const std::vector<bool>& numeric) {
    std::vector<std::size_t> widths(numeric.size());
    for (Row& row : rows) {
        row.resize(numeric.size());
        for (std::size_t at = 0; at < row.size(); ++at) {
            row[at] = printable(row[at]);
            widths[at] = std::max(widths[at], row[at].size());
        }
    }
    for (const Row& row : rows) {
        std::string line;
        for (std::size_t at = 0; at < row.size(); ++at) {
            line += numeric[at] ? fmt::format("  {:>{}}", row[at], widths[at])
                                : fmt::format("  {:<{}}", row[at], widths[at]);
        }
        out << line.erase(line.find_last_not_of(' ') + 1) << '\n';
    }
}

void write_title(std::ostream& out, const std::string& title) {
    out << '\n';
    if (!title.empty()) out << "  " << printable(title) << '\n';
}

void write_bars(std::ostream& out, const formats::BarChart& chart) {
    double longest = 0;
    for (const auto& bar : chart.bars) longest = std::max(longest, bar.value);
    std::vector<Row> rows;
    for (const auto& bar : chart.bars) {
        const auto length =
            longest > 0 ? static_cast<std::size_t>(std::lround(bar_width * bar.value / longest)) : 0;
        rows.push_back({"", bar.label, bar.text, std::string(length, '#')});
    }
    write_title(out, chart.title);
    write_rows(out, std::move(rows), {false, true, true, false});
}

void write_table(std::ostream& out, const formats::PageTable& table) {
    std::vector<Row> rows{{""}};
    std::vector<bool> numeric{false};
    for (const auto& column : table.columns) {
        rows.front().push_back(column.title);
        numeric.push_back(column.numeric);
    }
    for (Row row : table.rows) {
        row.insert(row.begin(), "");
        rows.push_back(std::move(row));
    }
    write_title(out, table.title);
    write_rows(out, std::move(rows), numeric);
}

void write_section(std::ostream& out, const formats::PageSection& section) {
    out << '\n';
    if (!section.title.empty()) out << printable(section.title) << '\n';
    for (const std::string& warning : section.warnings) write_paragraph(out, "Note: " + warning);
    for (const std::string& paragraph : section.paragraphs) write_paragraph(out, paragraph);
    std::vector<Row> facts;
    facts.reserve(section.facts.size());
    for (const auto& [name, value] : section.facts) facts.push_back({name + ":", value});
    write_rows(out, std::move(facts), {false, false});
    for (const auto& chart : section.line_charts) {
        write_title(out, chart.title);
        out << plot_as_text(chart);
    }
    for (const auto& chart : section.bar_charts) write_bars(out, chart);
    for (const auto& table : section.tables) write_table(out, table);
}

}  // namespace

void write_page_as_text(std::ostream& out, const formats::Page& page) {
    out << printable(page.title) << ": " << printable(page.subtitle) << '\n';
    for (const auto& section : page.sections) write_section(out, section);
}

}  // namespace prof::cli
