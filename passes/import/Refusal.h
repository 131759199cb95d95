// How the importer gives up. libonnx throws, so the pass catches exceptions in
// any case. The importer's own failures are reported as diagnostics and then
// leave the same way, which keeps each operator a plain formula.

#ifndef STAGECUT_PASSES_IMPORT_REFUSAL_H
#define STAGECUT_PASSES_IMPORT_REFUSAL_H

#include "dialects/graph/Ops.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

namespace stagecut::importer {

using graph::elementTypeOf;
using graph::rankOf;
using graph::shapeOf;
using graph::TensorType;
using graph::typeOf;

/// Thrown once an error has been reported.
struct Refusal {};

[[noreturn]] inline void refuse(Location location, const Twine &message) {
  emitError(location, message);
  throw Refusal();
}

/// "'a', 'b'", or "none".
inline std::string quoteAll(ArrayRef<StringRef> names) {
  return names.empty() ? "none" : "'" + llvm::join(names, "', '") + "'";
}

/// A location that prints as `text`.
inline Location namedLocation(MLIRContext *context, const Twine &text) {
  return NameLoc::get(StringAttr::get(context, text));
}

} // namespace stagecut::importer

#endif // STAGECUT_PASSES_IMPORT_REFUSAL_H
