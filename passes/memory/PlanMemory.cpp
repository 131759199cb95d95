#include "passes/memory/Passes.h"
#include "stagecut/abi.h"

#include <map>

namespace stagecut {
#define GEN_PASS_DEF_PLANMEMORYPASS
#include "passes/memory/Passes.h.inc"

namespace {

int64_t align(int64_t bytes) {
  return static_cast<int64_t>(llvm::alignTo(bytes, STAGECUT_ALIGNMENT));
}

/// Hands out the lowest bytes that fit, so that few bytes are touched and they
/// tend to be in the cache already.
class Workspace {
public:
  int64_t allocate(int64_t bytes) {
    auto gap = llvm::find_if(
        gaps, [&](auto range) { return range.second - range.first >= bytes; });
    auto [begin, end] = *gap;
    gaps.erase(gap);
    if (begin + bytes < end)
      gaps[begin + bytes] = end;
    return begin;
  }

  void release(int64_t begin, int64_t bytes) {
    if (bytes == 0)
      return;
    auto gap = gaps.emplace(begin, begin + bytes).first;
    if (gap != gaps.begin() && std::prev(gap)->second == begin)
      --gap;
    for (auto next = std::next(gap);
         next != gaps.end() && next->first == gap->second;
         next = gaps.erase(next))
      gap->second = next->second;
  }

private:
  /// From the beginning of each free range to its end.
  std::map<int64_t, int64_t> gaps{{0, INT64_MAX}};
};

void planWorkspace(program::StageOp stage) {
  DenseMap<Value, Operation *> lastUser;
  for (Operation &op : *stage.getBody())
    for (Value buffer : op.getOperands())
      lastUser[buffer] = &op;

  Workspace workspace;
  for (Operation &op : *stage.getBody()) {
    if (auto alloc = dyn_cast<program::AllocOp>(op); alloc && !alloc.isSent())
      alloc.setAt(workspace.allocate(align(alloc.getBytes())));
    for (Value buffer : op.getOperands()) {
      auto alloc = buffer.getDefiningOp<program::AllocOp>();
      if (alloc && alloc.getAtAttr() && lastUser.lookup(buffer) == &op) {
        workspace.release(alloc.getAtAttr().getInt(), align(alloc.getBytes()));
        lastUser.erase(buffer);
      }
    }
  }
}

struct PlanMemoryPass : impl::PlanMemoryPassBase<PlanMemoryPass> {
  void runOnOperation() override {
    DenseMap<Attribute, int64_t> places;
    int64_t end = 0;
    for (auto stage : getOperation().getOps<program::StageOp>()) {
      planWorkspace(stage);
      for (auto weight : stage.getOps<program::WeightOp>()) {
        weight.removeAtAttr();
        auto [place, isNew] =
            places.try_emplace(weight->getPropertiesAsAttribute(), end);
        weight.setAt(place->second);
        if (isNew)
          end += align(weight.getBytes());
      }
    }
  }
};

} // namespace
} // namespace stagecut
