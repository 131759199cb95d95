// Takes the weights out of a serialised model without reading them.

#ifndef STAGECUT_PASSES_IMPORT_WIRE_H
#define STAGECUT_PASSES_IMPORT_WIRE_H

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace stagecut::importer {

/// Tensors of up to this size are read into the IR.
constexpr int64_t maxInlineBytes = 1024;

/// A copy of `model`, the contents of the file `fileName`, in which each large
/// tensor is external data that lies in that same file. Nothing if the bytes
/// are not in Protobuf's wire format, or are cut short.
std::optional<std::string> leaveWeightsInFile(llvm::StringRef model,
                                              llvm::StringRef fileName);

} // namespace stagecut::importer

#endif // STAGECUT_PASSES_IMPORT_WIRE_H
