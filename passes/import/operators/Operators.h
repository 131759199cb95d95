// The table of ONNX operators. Each family's file lists its own, and an entry
// serves every opset. Operators that are not listed run through the function
// body of their schema, if they have one.

#ifndef STAGECUT_PASSES_IMPORT_OPERATORS_OPERATORS_H
#define STAGECUT_PASSES_IMPORT_OPERATORS_OPERATORS_H

#include "passes/import/Node.h"

namespace stagecut::importer {

class Operator {
public:
  Operator(StringRef name, Value (*single)(Node &))
      : name(name), single(single) {}
  /// Optional outputs may be missing from the end of the results.
  Operator(StringRef name, Values (*several)(Node &))
      : name(name), several(several) {}

  Values apply(Node &node) const {
    return single ? Values{single(node)} : several(node);
  }

  StringRef name;

private:
  Value (*single)(Node &) = nullptr;
  Values (*several)(Node &) = nullptr;
};

using Operators = std::vector<Operator>;

/// Null if there is none.
const Operator *findOperator(StringRef name);

Operators activationOperators();
Operators constantOperators();
Operators controlOperators();
Operators elementwiseOperators();
Operators indexingOperators();
Operators normalizationOperators();
Operators productOperators();
Operators reductionOperators();
Operators resizeOperators();
Operators shapeOperators();
Operators windowOperators();

} // namespace stagecut::importer

#endif // STAGECUT_PASSES_IMPORT_OPERATORS_OPERATORS_H
