#include "mlir/IR/Builders.h"
#include "passes/memory/Passes.h"

namespace stagecut {
#define GEN_PASS_DEF_INSERTBARRIERSPASS
#include "passes/memory/Passes.h.inc"

namespace {

/// Comparing with every call since the last barrier must stay cheap.
constexpr size_t maxPendingCalls = 64;

bool overlap(Value lhs, Value rhs) {
  auto a = lhs.getDefiningOp<program::AllocOp>();
  auto b = rhs.getDefiningOp<program::AllocOp>();
  if (!a || !b || !a.getAtAttr() || !b.getAtAttr())
    return lhs == rhs;
  int64_t distance = b.getAtAttr().getInt() - a.getAtAttr().getInt();
  return distance < a.getBytes() && -distance < b.getBytes();
}

/// Whether `writer` writes bytes that `other` reads or writes.
bool disturbs(program::CallOp writer, program::CallOp other) {
  for (Value output : writer.getOutputs())
    for (Value operand : other.getOperands())
      if (overlap(output, operand))
        return true;
  return false;
}

struct InsertBarriersPass : impl::InsertBarriersPassBase<InsertBarriersPass> {
  void runOnOperation() override {
    for (auto stage : getOperation().getOps<program::StageOp>()) {
      if (stage.isSerial())
        continue;
      SmallVector<program::CallOp> pending;
      for (auto call : stage.getOps<program::CallOp>()) {
        auto races = [&](program::CallOp earlier) {
          return !(earlier.getSerial() && call.getSerial()) &&
                 (disturbs(earlier, call) || disturbs(call, earlier));
        };
        if (pending.size() == maxPendingCalls || llvm::any_of(pending, races)) {
          OpBuilder builder(call);
          builder.setInsertionPointAfter(pending.back());
          program::BarrierOp::create(builder, call.getLoc());
          pending.clear();
        }
        pending.push_back(call);
      }
    }
  }
};

} // namespace
} // namespace stagecut
