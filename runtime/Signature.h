// What a function takes and gives, and the checks on every request.

#ifndef STAGECUT_RUNTIME_SIGNATURE_H
#define STAGECUT_RUNTIME_SIGNATURE_H

#include "runtime/format/manifest.pb.h"
#include "stagecut/runtime.h"

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace stagecut::runtime {

/// Inputs that have been checked. Reusing one avoids allocation.
struct Binding {
  /// In the function's order.
  std::vector<const StagecutInput *> inputs;
  std::vector<int64_t> symbols;
};

/// The size of a tensor on `channel`, given the symbols' values.
int64_t bytesAt(const format::Channel &channel, const int64_t *values);

/// Every check throws a Failure that names what is wrong.
class Signature {
public:
  explicit Signature(const format::Function &function);
  Signature(const Signature &) = delete;
  Signature &operator=(const Signature &) = delete;

  const StagecutSignature &description() const { return described; }

  /// Checks names, types and shapes, and finds the symbols' values.
  void bind(std::span<const StagecutInput> given, Binding &binding) const;

  /// Checks the inputs' data pointers, and the room for the outputs.
  void checkBuffers(const Binding &binding,
                    std::span<const StagecutOutput> given) const;

  void writeOutputShapes(const Binding &binding, int64_t *shapes) const;
  void writeInputShapes(const int64_t *values, int64_t *shapes) const;

private:
  struct Axis {
    int input = -1;
    int axis = -1;
  };
  struct PortStorage {
    std::vector<const char *> shape;
    std::vector<int64_t> minShape, maxShape;
  };

  StagecutPort describe(const format::Port &port);
  void matchNames(std::span<const StagecutInput> given, Binding &binding) const;
  void checkTypeAndRank(int input, const StagecutInput &given) const;
  void checkAxes(int input, const Binding &binding) const;
  void checkRequirements(const int64_t *values) const;
  const format::Channel &channelOf(const format::Port &port) const;

  // Parts of messages.
  std::string listInputs() const;
  std::string shapeMismatch(int input, const StagecutInput &given) const;
  std::string explain(std::initializer_list<const format::Expression *> sizes,
                      const int64_t *values) const;

  const format::Function &function;
  std::unordered_map<std::string_view, int> inputByName;
  /// Where each symbol takes its value from.
  std::vector<Axis> sources;
  /// Channels that the symbols' ranges alone do not keep within their bounds.
  std::vector<const format::Channel *> unproven;

  std::deque<PortStorage> storage;
  std::vector<StagecutPort> inputs, outputs;
  std::vector<StagecutSymbol> symbols;
  StagecutSignature described;
};

} // namespace stagecut::runtime

#endif // STAGECUT_RUNTIME_SIGNATURE_H
