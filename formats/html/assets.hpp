#pragma once

#include <string_view>

// The files of assets/, embedded at build time by embed.sh.
namespace prof::formats::html::assets {

extern const std::string_view page_style;
extern const std::string_view theme_script;

}  // namespace prof::formats::html::assets
