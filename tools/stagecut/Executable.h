// The runtime's C API, with ownership and exceptions.

#ifndef STAGECUT_TOOLS_STAGECUT_EXECUTABLE_H
#define STAGECUT_TOOLS_STAGECUT_EXECUTABLE_H

#include "tools/stagecut/Array.h"

#include <map>
#include <memory>

namespace stagecut::cli {

/// Fails with the runtime's message unless `status` is STAGECUT_OK.
void check(StagecutStatus status);

using Inputs = std::map<std::string, Array>;

class Executable {
public:
  Executable(const std::string &artifact, int threads);

  StagecutExecutable *get() const { return handle.get(); }
  StagecutFunction *function() const { return stagecutFunction(get(), 0); }

  std::span<const StagecutPort> inputs() const;
  std::span<const StagecutPort> outputs() const;
  std::span<const StagecutSymbol> symbols() const;

  /// Reads arguments of the form NAME=FILE. Integers and bools are converted to
  /// the input's type, provided that no value changes.
  Inputs readInputs(const std::vector<std::string> &arguments) const;

private:
  std::unique_ptr<StagecutExecutable, void (*)(StagecutExecutable *)> handle{
      nullptr, stagecutUnload};
};

/// Room for the shapes of `ports`, end to end.
std::vector<int64_t> shapeBuffer(std::span<const StagecutPort> ports);

/// An array of zeros for each port, given their shapes end to end.
std::vector<Array> allocate(std::span<const StagecutPort> ports,
                            std::span<const int64_t> shapes);

/// Checked inputs with room for their outputs, to be run any number of times.
/// The executable and the inputs must outlive it.
class Request {
public:
  Request(const Executable &executable, const Inputs &inputs);
  Request(const Request &) = delete;
  Request &operator=(const Request &) = delete;
  ~Request() { stagecutAbandon(inFlight); }

  [[nodiscard]] StagecutStatus run();
  void submit();
  /// Does nothing unless the request was submitted.
  void wait();

  const std::vector<Array> &results() const { return arrays; }

private:
  StagecutFunction *function;
  std::vector<StagecutInput> inputs;
  std::vector<Array> arrays;
  std::vector<StagecutOutput> outputs;
  StagecutRequest *inFlight = nullptr;
};

} // namespace stagecut::cli

#endif // STAGECUT_TOOLS_STAGECUT_EXECUTABLE_H
