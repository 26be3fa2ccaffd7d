#pragma once

#include <prof/error.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace prof::events {

/// Thrown inside the parser, which turns it into an Error that points at `part` of the text.
struct Mistake {
    std::string_view part;
    std::string cause;
    std::string remedy;
    ErrorCode code = ErrorCode::invalid_argument;

    /// Points at `part` only if it is a view into `text`.
    Error in(std::string_view text) const;
};

/// "Did you mean 'x'? " for the candidate nearest to `word`; empty if none is near.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace prof::events
