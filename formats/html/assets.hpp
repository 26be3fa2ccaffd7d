#pragma once

#include <string_view>

// The files of assets/, embedded at build time by embed.sh.
namespace prof::formats::html::assets {

extern const std::string_view page_style;
extern const std::string_view theme_script;

extern const std::string_view views_style;
extern const std::string_view common_script;  ///< Goes before each of the following.
extern const std::string_view report_script;
extern const std::string_view diff_script;
extern const std::string_view annotation_script;

}  // namespace prof::formats::html::assets
