// The exception that carries a status to the C API.

#ifndef STAGECUT_RUNTIME_FAILURE_H
#define STAGECUT_RUNTIME_FAILURE_H

#include "runtime/format/Error.h"
#include "stagecut/runtime.h"

#include <cerrno>
#include <system_error>

namespace stagecut::runtime {

using format::concat;

class Failure : public std::runtime_error {
public:
  template <typename... Parts>
  explicit Failure(StagecutStatus status, const Parts &...parts)
      : std::runtime_error(concat(parts...)), status(status) {}

  StagecutStatus status;
};

template <typename... Parts>
[[noreturn, gnu::cold]] void throwInvalid(const Parts &...parts) {
  throw Failure(STAGECUT_INVALID_ARGUMENT, parts...);
}

/// Appends what `errno` says.
template <typename... Parts>
[[noreturn]] void throwSystemError(const Parts &...parts) {
  std::string reason = std::generic_category().message(errno);
  throw Failure(STAGECUT_SYSTEM_ERROR, parts..., ": ", reason);
}

} // namespace stagecut::runtime

#endif // STAGECUT_RUNTIME_FAILURE_H
