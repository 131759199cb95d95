// ONNX's element types and stored tensors.

#ifndef STAGECUT_PASSES_IMPORT_TENSORS_H
#define STAGECUT_PASSES_IMPORT_TENSORS_H

#include "dialects/graph/Builder.h"
#include "passes/import/Refusal.h"
#include "llvm/ADT/StringMap.h"

#include <filesystem>

namespace onnx {
class TensorProto;
} // namespace onnx

namespace stagecut::importer {

/// Refuses a type that the graph dialect does not have.
Type importElementType(Location location, int64_t dataType);
int32_t exportElementType(Type element);

/// Reads the elements of a weight after all.
DenseElementsAttr readWeight(graph::WeightOp weight);

class TensorReader {
public:
  explicit TensorReader(StringRef modelPath);

  /// A `graph.weight` if the tensor is large and its bytes lie in a file, else
  /// a `graph.constant`.
  Value read(OpBuilder &builder, const onnx::TensorProto &tensor,
             StringRef name);

private:
  struct File {
    std::string path;
    int64_t size;
  };
  const File &findFile(Location location, StringRef relativePath);
  Value readExternal(OpBuilder &builder, Location location,
                     const onnx::TensorProto &tensor, StringRef name,
                     TensorType type);

  std::filesystem::path modelPath;
  llvm::StringMap<File> files;
};

} // namespace stagecut::importer

#endif // STAGECUT_PASSES_IMPORT_TENSORS_H
