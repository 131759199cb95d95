// What the tests and their stand-in for generated code agree on.

#ifndef STAGECUT_TEST_RUNTIME_FAKEDEVICE_H
#define STAGECUT_TEST_RUNTIME_FAKEDEVICE_H

#include "stagecut/abi.h"

/// The weights of a device whose entries are `hook0` to `hook7`. Each calls
/// back into the test with its own number.
struct FakeHook {
  void (*function)(void *context, int number, const struct StagecutCall *call,
                   int64_t thread);
  void *context;
};

#endif // STAGECUT_TEST_RUNTIME_FAKEDEVICE_H
