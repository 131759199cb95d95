// Requests on NumPy arrays. Everything here is called with the GIL held, and
// releases it while it waits.

#ifndef STAGECUT_PYTHON_STUBS_NATIVE_REQUEST_H
#define STAGECUT_PYTHON_STUBS_NATIVE_REQUEST_H

#include "python_stubs/native/Unlocked.h"
#include "stagecut/runtime.h"

#include <nanobind/nanobind.h>

#include <memory>
#include <string>
#include <vector>

namespace stagecut::python {

namespace nb = nanobind;

/// Must precede the first request.
void importNumPy();

/// Raises stagecut.Error.
[[noreturn]] void fail(const std::string &message);

/// Fails with the runtime's message unless `status` is STAGECUT_OK.
void check(StagecutStatus status);

struct Executable {
  Executable(const char *artifact, int32_t threads);

  /// Shared with the requests in flight.
  std::shared_ptr<StagecutExecutable> handle;
  StagecutFunction *function;
  std::vector<nb::object> outputNames;
};

/// One request's arrays, kept alive while the runtime uses them.
class Request {
public:
  /// Runs on the calling thread, reading dense inputs in place.
  static nb::dict run(const Executable &executable, nb::handle inputs);

  /// Queues the request. The caller goes on and may overwrite its arrays, so
  /// the inputs are copied.
  static std::unique_ptr<Request> submit(const Executable &executable,
                                         nb::handle inputs);

  nb::dict wait();
  void abandon();

  Request(const Request &) = delete;
  Request &operator=(const Request &) = delete;
  ~Request() { abandon(); }

private:
  Request(const Executable &executable, nb::handle given, bool copy);
  void addInput(nb::handle name, nb::handle value, bool copy);
  void allocateOutputs(const Executable &executable);

  std::shared_ptr<StagecutExecutable> owner;
  std::vector<nb::object> held;
  std::vector<int64_t> shapes;
  std::vector<StagecutInput> inputs;
  std::vector<StagecutOutput> outputs;
  nb::dict results;
  StagecutRequest *inFlight = nullptr;
};

} // namespace stagecut::python

#endif // STAGECUT_PYTHON_STUBS_NATIVE_REQUEST_H
