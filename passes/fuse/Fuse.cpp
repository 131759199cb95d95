#include "dialects/graph/Builder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "passes/fuse/Groups.h"
#include "passes/fuse/Passes.h"

namespace stagecut {
#define GEN_PASS_DEF_FUSEPASS
#include "passes/fuse/Passes.h.inc"

namespace {

/// Replaces `ops` by one fusion, in the place of the last.
void outline(ArrayRef<Operation *> ops) {
  auto body = std::make_unique<Block>();
  OpBuilder builder(ops.back()->getContext());
  builder.setInsertionPointToEnd(body.get());
  SmallVector<Value> inputs;
  auto addInput = [&](Value value) {
    inputs.push_back(value);
    return body->addArgument(value.getType(), value.getLoc());
  };

  IRMapping inside;
  SmallVector<Value> outputs;
  for (Operation *op : ops) {
    Operation *copy = op->clone();
    for (OpOperand &operand : copy->getOpOperands()) {
      Value value = operand.get();
      if (!isa<graph::MapOp>(op)) {
        // An anchor's operands are not shared, so that each can have the layout
        // or the packing that the anchor wants.
        operand.set(addInput(value));
        continue;
      }
      if (!inside.contains(value)) {
        TypedAttr splat = graph::getSplat(value);
        inside.map(value, splat ? graph::Builder(builder, value.getLoc())
                                      .splat(splat, graph::shapeOf(value))
                                : addInput(value));
      }
      operand.set(inside.lookup(value));
    }
    graph::Heritage().giveTo(builder.insert(copy));
    inside.map(op->getResult(0), copy->getResult(0));
    auto isOutside = [&](Operation *user) {
      return !llvm::is_contained(ops, user);
    };
    if (op->use_empty() || llvm::any_of(op->getUsers(), isOutside))
      outputs.push_back(op->getResult(0));
  }
  Location location = ops.front()->getLoc();
  graph::YieldOp::create(builder, location,
                         llvm::map_to_vector(outputs, [&](Value output) {
                           return inside.lookup(output);
                         }));

  builder.setInsertionPoint(ops.back());
  auto fusion = graph::FusionOp::create(
      builder, location, ValueRange(outputs).getTypes(), inputs,
      /*placement=*/nullptr, /*origins=*/nullptr);
  fusion.getRegion().push_back(body.release());
  // The ops of a group have equal placements, which always merge.
  graph::Heritage::of(ops).value_or(graph::Heritage()).giveTo(fusion);
  for (auto [output, result] : llvm::zip(outputs, fusion.getResults()))
    output.replaceAllUsesWith(result);
  for (Operation *op : llvm::reverse(ops))
    op->erase();
}

struct FusePass : impl::FusePassBase<FusePass> {
  using Base::Base;

  void runOnOperation() override {
    Block &body = getOperation().front();
    for (ArrayRef<Operation *> group : findFusionGroups(body)) {
      if (merge)
        outline(group);
      else
        llvm::for_each(group, [](Operation *op) { outline(op); });
    }
    // Splats were copied into the fusions, and may have no reader left.
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
      if (op.use_empty() && (graph::isView(&op) || graph::isStored(&op)))
        op.erase();
  }
};

} // namespace
} // namespace stagecut
