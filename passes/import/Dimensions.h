// The shapes of the model's inputs, from what the file declares and `--dim`.

#ifndef STAGECUT_PASSES_IMPORT_DIMENSIONS_H
#define STAGECUT_PASSES_IMPORT_DIMENSIONS_H

#include "passes/import/Refusal.h"
#include "llvm/ADT/StringMap.h"

#include <deque>

namespace onnx {
class ValueInfoProto;
} // namespace onnx

namespace stagecut::importer {

class Dimensions {
public:
  Dimensions(Location location, ArrayRef<const onnx::ValueInfoProto *> inputs);

  /// Applies `--dim` options.
  void bind(ArrayRef<std::string> options);
  /// Binds those axes of an input that no option has bound.
  void suggest(size_t input, ArrayRef<Dim> shape);
  /// The shape of each input. Refuses unbound dimensions, or gives them a
  /// range.
  std::vector<Shape> resolve(bool allowUnbound);
  /// Once resolved, refuses sizes that PyTorch's `range_constraints` exclude.
  void checkExportedRanges(StringRef constraints) const;

  /// The identifiers of those that `resolve` gave a range.
  SmallVector<StringRef> unbound;

private:
  struct Dimension {
    /// As in the file, or INPUT:AXIS.
    std::string name;
    std::string identifier;
    /// A size, a range or an expression; empty while unbound.
    std::string binding = {};
    /// Whether the name is an expression over other names.
    bool isDerived = false;
    bool isResolving = false;
    std::optional<Dim> value = {};
  };
  struct Axis {
    int64_t size = 0;
    /// Null for an axis whose size the file gives.
    Dimension *dimension = nullptr;
  };
  struct Input {
    StringRef name;
    bool hasShape;
    SmallVector<Axis> axes = {};
  };

  Dimension *create(const std::string &name);
  Dimension *createFor(const Input &input, size_t axis);
  Dimension *find(StringRef name) const;
  bool bindAxis(StringRef name, StringRef binding);
  Dim resolve(Dimension &dimension);
  void checkBound(bool allowUnbound);
  std::string listNames() const;

  Location location;
  std::vector<Input> inputs;
  std::deque<Dimension> dimensions;
  /// By name and by identifier.
  llvm::StringMap<Dimension *> byName;
};

/// Refuses a symbol that a request cannot give a value, which it does through
/// an axis of an argument that is that symbol alone.
void checkSymbolsAreBound(Location location, ArrayRef<Shape> shapes,
                          ValueRange arguments);

} // namespace stagecut::importer

#endif // STAGECUT_PASSES_IMPORT_DIMENSIONS_H
