#include "html/shell.hpp"

#include <prof/names.hpp>

#include <ostream>

#include "html/assets.hpp"

namespace prof::formats::html {

std::string escape(std::string_view text) {
    std::string escaped;
    for (const char letter : printable(text)) {
        if (std::string_view("<>&\"'").find(letter) == std::string_view::npos) {
            escaped += letter;
        } else {
            escaped += "&#" + std::to_string(letter) + ';';
        }
    }
    return escaped;
}

void begin_document(std::ostream& out, std::string_view title, std::string_view subtitle,
                    std::string_view style) {
    out << "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
           "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
           "<meta name=\"generator\" content=\"prof " PROF_VERSION
           "\">\n<link rel=\"icon\" href=\"data:,\">\n"
        << "<title>" << escape(title) << (subtitle.empty() ? "" : ": ") << escape(subtitle) << "</title>\n"
        << "<style>" << assets::page_style << style << "</style>\n"
        << "<script>" << assets::theme_script << "</script>\n</head>\n<body>\n"
        << "<header><h1>" << escape(title) << "</h1><p>" << escape(subtitle) << "</p>"
        << "<button id=\"theme\" type=\"button\">Light / dark</button></header>\n";
}

void end_document(std::ostream& out) {
    out << "</body>\n</html>\n";
}

}  // namespace prof::formats::html
