#include "passes/import/operators/Operators.h"

#include "llvm/ADT/StringMap.h"

namespace stagecut::importer {

const Operator *findOperator(StringRef name) {
  static const llvm::StringMap<Operator> table = [] {
    llvm::StringMap<Operator> all;
    for (auto family :
         {activationOperators, constantOperators, controlOperators,
          elementwiseOperators, indexingOperators, normalizationOperators,
          productOperators, reductionOperators, resizeOperators, shapeOperators,
          windowOperators})
      for (const Operator &entry : family())
        all.try_emplace(entry.name, entry);
    return all;
  }();
  auto found = table.find(name);
  return found == table.end() ? nullptr : &found->second;
}

} // namespace stagecut::importer
