#include <prof/error.hpp>

#include <utility>

namespace prof {

Error::Error(ErrorCode code, std::string cause, std::string remedy)
    : std::runtime_error(remedy.empty() ? cause : cause + '\n' + remedy),
      code_(code),
      cause_(std::move(cause)),
      remedy_(std::move(remedy)) {}

}  // namespace prof
