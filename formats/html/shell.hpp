#pragma once

#include <iosfwd>
#include <string>
#include <string_view>

namespace prof::formats::html {

/// Untrusted text as the content of an element or of a quoted attribute.
std::string escape(std::string_view text);

/// Everything up to the page's own content: the head, the shared style, `style`, and the title bar.
void begin_document(std::ostream& out, std::string_view title, std::string_view subtitle,
                    std::string_view style = {});
void end_document(std::ostream& out);

}  // namespace prof::formats::html
