// Creates the kernels of a device, each once, and the calls of them.

#ifndef STAGECUT_PASSES_CPU_CALLS_H
#define STAGECUT_PASSES_CPU_CALLS_H

#include "passes/cpu/View.h"

#include <map>

namespace stagecut::cpu {

class CallBuilder {
public:
  CallBuilder(program::DeviceOp device, const Target &target)
      : device(device), target(target) {}

  /// Calls the fused `body` on views that have buffers, into new buffers that
  /// are laid out in `order`. The call is credited to the op `cause`.
  std::vector<View> call(OpBuilder &builder, Operation *cause, Block &body,
                         const Method &method, ArrayRef<View> inputs,
                         ArrayRef<int64_t> order);

private:
  program::KernelOp getKernel(Location location, Block &body,
                              const Method &method, ArrayAttr strides);

  program::DeviceOp device;
  const Target &target;
  /// By everything that decides a kernel's code.
  std::map<std::vector<uintptr_t>, program::KernelOp> kernels;
};

} // namespace stagecut::cpu

#endif // STAGECUT_PASSES_CPU_CALLS_H
