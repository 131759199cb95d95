// Reads the JSON files that users hand to the compiler.

#ifndef STAGECUT_PASSES_SHARD_JSONFILE_H
#define STAGECUT_PASSES_SHARD_JSONFILE_H

#include "mlir/IR/Location.h"
#include "llvm/Support/JSON.h"

namespace stagecut::shard {

/// Takes UTF-8, and UTF-16 with a byte order mark, which PowerShell's `>`
/// writes. Errors start with `subject`, such as "the plan file 'a.json'".
llvm::FailureOr<llvm::json::Value> readJson(mlir::Location location,
                                            llvm::StringRef path,
                                            llvm::StringRef subject);

/// A name as JSON holds it, which is only in UTF-8.
inline std::string asInJson(llvm::StringRef name) {
  return llvm::json::isUTF8(name) ? name.str() : llvm::json::fixUTF8(name);
}

} // namespace stagecut::shard

#endif // STAGECUT_PASSES_SHARD_JSONFILE_H
