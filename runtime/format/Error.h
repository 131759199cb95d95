// The exception that the format library throws, and how messages are put
// together.

#ifndef STAGECUT_RUNTIME_FORMAT_ERROR_H
#define STAGECUT_RUNTIME_FORMAT_ERROR_H

#include <sstream>
#include <stdexcept>
#include <string>

namespace stagecut::format {

/// An artifact cannot be read or written. The message is meant for users.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

} // namespace stagecut::format

#endif // STAGECUT_RUNTIME_FORMAT_ERROR_H
