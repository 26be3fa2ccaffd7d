// Prints a page with one of each part.
#include <prof/formats/page.hpp>

#include <iostream>

int main() {
    prof::formats::PageSection section{
        "<b>title", {"<b>warning"}, {"<b>paragraph"}, {{"<b>name", "<b>value"}}};
    section.line_charts.push_back({"<b>curve",
                                   {"size", true, true},
                                   {"ns"},
                                   {{"<b>series", {{0, 5}, {1024, 0}, {4096, 10}, {16384, 30}}}},
                                   {{4096, "<b>mark"}}});
    section.bar_charts.push_back({"<b>bars", {{"<b>long", 8, "eight"}, {"short", 2, "two"}}});
    section.tables.push_back({"<b>table", {{"<b>column"}}, {{"<b>cell"}}});
    prof::formats::write_page(std::cout, {"<b>page", "", {section}});
}
