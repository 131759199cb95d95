#include "dialects/graph/Builder.h"
#include "dialects/graph/Layout.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "passes/fold/Evaluate.h"
#include "passes/fold/Passes.h"
#include "passes/lowering/Lowering.h"

namespace stagecut {
#define GEN_PASS_DEF_FOLDCONSTANTSPASS
#include "passes/fold/Passes.h.inc"

namespace {

bool mentionsSymbols(Operation *op) {
  auto isSymbolic = [](graph::DimsAttr dims) {
    return llvm::all_of(dims.getValue(), std::mem_fn(&Dim::isConstant))
               ? WalkResult::advance()
               : WalkResult::interrupt();
  };
  return !graph::typeOf(op->getResult(0)).isStatic() ||
         op->getAttrDictionary().walk(isSymbolic).wasInterrupted();
}

/// The ops that can be computed now, and which of them are worth storing.
class ConstantOps {
public:
  ConstantOps(Block &body, int64_t maxTensorBytes, int64_t maxTotalBytes) {
    for (Operation &op : body) {
      if (op.getNumResults() != 1 || op.getNumRegions() != 0 ||
          !llvm::all_of(op.getOperands(),
                        [&](Value value) { return layouts.contains(value); }) ||
          mentionsSymbols(&op))
        continue;
      Value result = op.getResult(0);
      std::optional<graph::Layout> layout;
      if (graph::isView(&op))
        layout = layouts[op.getOperand(0)].through(&op);
      if (!layout && !graph::isStored(&op)) {
        int64_t bytes = graph::typeOf(result).getMaxBytes();
        if (bytes > std::min(maxTensorBytes, maxTotalBytes))
          continue;
        maxTotalBytes -= bytes;
        computed.insert(&op);
      }
      layouts[result] =
          layout.value_or(graph::Layout::plain(graph::shapeOf(result)));
    }

    // Views of a result stay, so that a broadcast is not stored in full.
    for (Operation &op : llvm::reverse(body)) {
      bool stays = !layouts.contains(op.getNumResults() == 1 ? op.getResult(0)
                                                             : Value()) ||
                   (read.contains(&op) && !computed.contains(&op));
      bool isResult = read.contains(&op) && computed.contains(&op);
      if (isResult) {
        results.push_back(op.getResult(0));
        needed.insert(&op);
      }
      for (Value operand : op.getOperands()) {
        if (stays)
          read.insert(operand.getDefiningOp());
        if (needed.contains(&op))
          needed.insert(operand.getDefiningOp());
      }
    }
  }

  SmallVector<Value> results;
  /// For computing the results.
  DenseSet<Operation *> needed;

private:
  DenseMap<Value, graph::Layout> layouts;
  DenseSet<Operation *> computed;
  /// By an op that stays.
  DenseSet<Operation *> read;
};

OwningOpRef<ModuleOp> extract(Block &body, const ConstantOps &constants) {
  Location location = UnknownLoc::get(body.getParent()->getContext());
  OwningOpRef<ModuleOp> module = ModuleOp::create(location);
  auto builder = OpBuilder::atBlockEnd(module->getBody());
  auto function = func::FuncOp::create(
      builder, location, "constants",
      builder.getFunctionType({}, ValueRange(constants.results).getTypes()));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  IRMapping copies;
  for (Operation &op : body)
    if (constants.needed.contains(&op))
      builder.clone(op, copies);
  func::ReturnOp::create(
      builder, location,
      llvm::map_to_vector(constants.results,
                          [&](Value value) { return copies.lookup(value); }));
  return module;
}

DenseElementsAttr toAttribute(graph::TensorType type, ArrayRef<char> bytes) {
  auto shaped = RankedTensorType::get(
      llvm::map_to_vector(type.getShape(), std::mem_fn(&Dim::getConstantTerm)),
      type.getElementType());
  if (type.getElementType().isInteger(1))
    return DenseElementsAttr::get(
        shaped, ArrayRef<bool>(SmallVector<bool>(bytes.begin(), bytes.end())));
  return DenseElementsAttr::getFromRawBuffer(shaped, bytes);
}

struct FoldConstantsPass : impl::FoldConstantsPassBase<FoldConstantsPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    OpPassManager passes;
    addLoweringPasses(passes, Step::Fuse, Step::Kernels, {});
    passes.getDependentDialects(registry);
  }

  void runOnOperation() override {
    Block &body = getOperation().front();
    ConstantOps constants(body, maxTensorBytes, maxTotalBytes);
    if (constants.results.empty())
      return;
    auto values = evaluate(*extract(body, constants));
    if (failed(values))
      return signalPassFailure();
    // If a kernel failed there are no values. Its op stays, and each request
    // gets the error.
    for (auto [result, bytes] : llvm::zip(constants.results, *values)) {
      OpBuilder builder(result.getDefiningOp());
      result.replaceAllUsesWith(
          graph::Builder(builder, result.getLoc())
              .constant(toAttribute(graph::typeOf(result), bytes)));
      bytes = {};
    }
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
      if (isOpTriviallyDead(&op))
        op.erase();
  }
};

} // namespace
} // namespace stagecut
