#include "passes/verify/Expose.h"

#include "dialects/graph/Function.h"
#include "dialects/graph/Placement.h"
#include "llvm/ADT/StringSet.h"

namespace stagecut {

/// A larger value has a window to itself.
constexpr int64_t windowBytes = 256 << 20;
constexpr int64_t windowValues = 1024;

static bool leavesModule(Value value, graph::OriginAttr origin) {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    return llvm::none_of(graph::getOrigins(user), [&](graph::OriginAttr other) {
      return origin.getModule().empty()
                 ? other == origin
                 : other.getModule() == origin.getModule();
    });
  });
}

void exposeModuleResults(func::FuncOp function, int64_t window) {
  Builder builder(function);
  Block &body = function.front();
  llvm::StringSet<> taken;
  SmallVector<DictionaryAttr> ports;
  auto addPort = [&](std::string name) {
    while (!taken.insert(name).second)
      name += ", next result";
    ports.push_back(builder.getDictionaryAttr(builder.getNamedAttr(
        graph::portNameAttr, builder.getStringAttr(name))));
  };
  for (size_t i = 0; i < function.getNumResults(); ++i)
    addPort(graph::getOutputName(function, i).str());

  DenseSet<Operation *> placeable = graph::findPlaceableOps(body);
  SmallVector<Value> exposed;
  int64_t current = 0, bytes = 0, count = 0;
  for (Operation &op : body) {
    SmallVector<graph::OriginAttr> origins = graph::getOrigins(&op);
    if (origins.empty() || !placeable.contains(&op))
      continue;
    for (Value value : op.getResults()) {
      if (!leavesModule(value, origins.back()))
        continue;
      int64_t size = graph::typeOf(value).getMaxBytes();
      if (count == windowValues || (count > 0 && bytes + size > windowBytes)) {
        ++current;
        bytes = count = 0;
      }
      bytes += size;
      ++count;
      if (current == window) {
        exposed.push_back(value);
        addPort(graph::describe(origins.back()));
      }
    }
  }
  Operation *end = body.getTerminator();
  end->insertOperands(end->getNumOperands(), exposed);
  function.setType(
      builder.getFunctionType(body.getArgumentTypes(), end->getOperandTypes()));
  function.setAllResultAttrs(ports);
}

} // namespace stagecut
