#include "passes/Annotation.h"

#include "dialects/graph/Function.h"
#include "passes/Pipeline.h"
#include "passes/import/Annotate.h"
#include "passes/import/Records.h"
#include "passes/shard/Nodes.h"

namespace stagecut {
namespace {

struct Node {
  graph::Placement placement;
  bool computes;
};
using Nodes = llvm::MapVector<graph::OriginAttr, Node>;

/// The nodes of a function all take the one mark of their call.
void markNodes(const Nodes &nodes, DictionaryAttr values,
               Annotations &annotations) {
  llvm::StringMap<graph::OriginAttr> first;
  for (bool computes : {true, false}) {
    for (auto [origin, node] : nodes) {
      auto value = values.getAs<StringAttr>(origin.getNode());
      if (!value || node.computes != computes)
        continue;
      graph::OriginAttr other = first.try_emplace(value, origin).first->second;
      graph::Placement &mark =
          annotations.nodes.try_emplace(value, node.placement).first->second;
      if (!computes || mark == node.placement)
        continue;
      mark = {};
      if (!std::exchange(annotations.keepFunctions, true))
        emitWarning(UnknownLoc::get(values.getContext()))
            << graph::describe(other) << " and " << graph::describe(origin)
            << " are in different stages of one call of a function, which the "
               "file cannot say; such calls are left open, unless you inline "
               "them first with onnx.inliner";
    }
  }
}

} // namespace

LogicalResult annotate(MLIRContext &context, StringRef model, StringRef output,
                       Options options) {
  if (model.ends_with_insensitive(".mlir"))
    return emitError(UnknownLoc::get(&context))
           << "'" << model << "' is MLIR; only an ONNX model can be annotated";
  options.recordValues = true;
  FailureOr<Compilation> compilation =
      Compilation::open(context, model, options);
  if (failed(compilation))
    return failure();
  func::FuncOp function = graph::getModel(compilation->getModule());
  if (!function)
    return failure();
  auto values = cast<DictionaryAttr>(function->removeAttr(nodeValuesAttr));
  Nodes nodes;
  for (auto [origin, home] : shard::findHomes(function.front()))
    nodes[origin] = {graph::getPlacement(home), !graph::isView(home)};
  if (failed(compilation->runThrough(Step::Shard)))
    return failure();
  // A view may by now be behind an op that reads it in the file. It keeps the
  // pin that it was given, if any, and otherwise follows its readers again.
  for (auto [origin, home] : shard::findHomes(function.front()))
    if (auto *node = nodes.find(origin);
        node != nodes.end() && node->second.computes && !graph::isView(home))
      node->second.placement = graph::getPlacement(home);

  Annotations annotations{.devices = options.devices.value_or(1)};
  markNodes(nodes, values, annotations);
  return writeAnnotated(&context, model, output, annotations);
}

} // namespace stagecut
