// Common subexpressions. MLIR's own pass would tell ops apart by their origins.

#include "passes/simplify/Rewrites.h"

#include <map>

namespace stagecut {

void shareEqualOps(Block &body) {
  // An unassigned op is not merged with a pinned one either: its readers might
  // then have no stage left to run in.
  std::map<SmallVector<const void *>, SmallVector<Operation *, 1>> classes;
  for (Operation &op : body.without_terminator()) {
    if (op.getNumRegions() != 0)
      continue;
    NamedAttrList attributes(op.getAttrDictionary());
    attributes.erase("origins");
    SmallVector<const void *> key{
        op.getName().getAsOpaquePointer(),
        attributes.getDictionary(op.getContext()).getAsOpaquePointer()};
    for (Value operand : op.getOperands())
      key.push_back(operand.getAsOpaquePointer());
    for (Type type : op.getResultTypes())
      key.push_back(type.getAsOpaquePointer());
    SmallVector<Operation *, 1> &equal = classes[key];
    if (!equal.empty())
      op.replaceAllUsesWith(equal.front());
    equal.push_back(&op);
  }
  for (ArrayRef<Operation *> equal : llvm::make_second_range(classes)) {
    if (equal.size() == 1)
      continue;
    // A view's node, such as an Add that broadcasts, mostly lives on in an op
    // of its own. The plan should list it there, and not with the shared view.
    if (std::optional<graph::Heritage> heritage = graph::Heritage::of(equal);
        heritage && !graph::isView(equal.front()))
      heritage->giveTo(equal.front());
    for (Operation *op : equal.drop_front())
      op->erase();
  }
}

} // namespace stagecut
