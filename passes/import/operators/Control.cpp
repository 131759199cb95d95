// Operators that only choose or pass on values.

#include "passes/import/operators/Operators.h"

namespace stagecut::importer {
namespace {

Values branch(Node &n) {
  std::optional<Elements> condition = elementsOf(n.input());
  if (!condition || condition->size() != 1 || !condition->front().isConstant())
    n.fail("If is supported only on a condition that is known when compiling; "
           "fix the inputs or sizes that decide it with --pin or --dim");
  return n.inlineGraph(condition->front() != 0 ? "then_branch" : "else_branch");
}

Values dropout(Node &n) {
  bool trains = n.optionalInput(2) && n.knownSize(2) != 0;
  if (trains && (!n.optionalInput(1) || n.knownReals(1).front() != 0))
    n.fail("dropout in training mode is not supported; export the model after "
           ".eval()");
  Type mask =
      n.version() < 10 ? elementTypeOf(n.input()) : n.builder.getI1Type();
  return {n.input(), n.broadcast(n.scalar(1, mask), shapeOf(n.input()))};
}

} // namespace

Operators controlOperators() {
  return {
      {"Dropout", dropout},
      {"Identity", [](Node &n) { return n.input(); }},
      {"If", branch},
  };
}

} // namespace stagecut::importer
