// A stand-in for a device's generated code.

#include "test/runtime/FakeDevice.h"

// Also shows that the public header is valid C.
#include "stagecut/runtime.h"

/// y[i] = x[i] + the last of `x[0]` weights, over `symbols[0]` elements.
void addWeight(const struct StagecutCall *call, int64_t thread) {
  const int64_t *x = call->slots[0];
  int64_t *y = call->slots[1];
  const int64_t *weights = call->weights;
  for (int64_t i = thread; i < call->symbols[0]; i += call->threads)
    y[i] = x[i] + weights[x[0] - 1];
}

/// Writes which build this is to the last slot, of two.
void version(const struct StagecutCall *call, int64_t thread) {
  if (thread == 0)
    *(int64_t *)call->slots[1] = VERSION;
}

#define DEFINE_HOOK(number)                                                    \
  void hook##number(const struct StagecutCall *call, int64_t thread) {         \
    const struct FakeHook *hook = call->weights;                               \
    hook->function(hook->context, number, call, thread);                       \
  }
DEFINE_HOOK(0)
DEFINE_HOOK(1)
DEFINE_HOOK(2)
DEFINE_HOOK(3)
DEFINE_HOOK(4)
DEFINE_HOOK(5)
DEFINE_HOOK(6)
DEFINE_HOOK(7)
