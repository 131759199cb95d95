// The C API: turns handles into objects, and exceptions into statuses.

#include "runtime/Executable.h"
#include "runtime/Failure.h"
#include "runtime/format/Artifact.h"
#include "runtime/format/ElementType.h"
#include "runtime/format/PlanJson.h"
#include "stagecut/runtime.h"

#include <cstring>

using namespace stagecut;
using namespace stagecut::runtime;

static constexpr int maxThreads = 1024;

static thread_local std::string lastError;

static StagecutStatus report(StagecutStatus status,
                             const char *message) noexcept {
  try {
    lastError = message;
  } catch (const std::bad_alloc &) {
    // Short enough to be stored in the string itself.
    lastError = "out of memory";
  }
  return status;
}

template <typename Body>
static StagecutStatus guarded(Body body) noexcept {
  try {
    body();
    return STAGECUT_OK;
  } catch (const Failure &failure) {
    return report(failure.status, failure.what());
  } catch (const format::Error &error) {
    return report(STAGECUT_ARTIFACT_ERROR, error.what());
  } catch (const std::bad_alloc &) {
    return report(STAGECUT_SYSTEM_ERROR, "out of memory");
  } catch (const std::exception &error) {
    return report(STAGECUT_SYSTEM_ERROR, error.what());
  }
}

template <typename T>
static T *nonNull(T *pointer, const char *name) {
  if (!pointer)
    throwInvalid("'", name, "' is null");
  return pointer;
}

template <typename T>
static std::span<T> spanOf(T *items, size_t count, const char *name) {
  return {count ? nonNull(items, name) : items, count};
}

#define DEFINE_HANDLE(Handle, Object)                                          \
  [[maybe_unused]] static Handle *wrap(Object *object) {                       \
    return reinterpret_cast<Handle *>(object);                                 \
  }                                                                            \
  [[maybe_unused]] static Object *unwrap(Handle *handle) {                     \
    return reinterpret_cast<Object *>(handle);                                 \
  }                                                                            \
  [[maybe_unused]] static const Object *unwrap(const Handle *handle) {         \
    return reinterpret_cast<const Object *>(handle);                           \
  }
DEFINE_HANDLE(StagecutExecutable, Executable)
DEFINE_HANDLE(StagecutFunction, Function)
DEFINE_HANDLE(StagecutRequest, Request)
DEFINE_HANDLE(StagecutTrace, Trace)
#undef DEFINE_HANDLE

//===----------------------------------------------------------------------===//
// Versions, errors and types
//===----------------------------------------------------------------------===//

int stagecutApiVersion() { return STAGECUT_API_VERSION; }

const char *stagecutVersion() { return STAGECUT_VERSION; }

const char *stagecutLastError() { return lastError.c_str(); }

const char *stagecutTypeName(StagecutType type) {
  return format::elementInfo(type).name;
}

size_t stagecutTypeSize(StagecutType type) {
  return format::elementInfo(type).bytes;
}

//===----------------------------------------------------------------------===//
// Executables
//===----------------------------------------------------------------------===//

StagecutStatus stagecutLoad(const char *artifact,
                            const StagecutLoadOptions *options,
                            StagecutExecutable **executable) {
  return guarded([&] {
    *nonNull(executable, "executable") = nullptr;
    int threads = options ? options->threads : 0;
    if (threads < 0 || threads > maxThreads)
      throwInvalid("threads is ", threads, ", and must be from 1 to ",
                   maxThreads, ", or 0 to use every core");
    *executable = wrap(new Executable(nonNull(artifact, "artifact"), threads));
  });
}

void stagecutUnload(StagecutExecutable *executable) {
  // An inherited one is left to leak, since its threads cannot be joined.
  if (executable && !unwrap(executable)->isInherited())
    delete unwrap(executable);
}

StagecutStatus stagecutSave(const StagecutExecutable *executable,
                            const char *artifact) {
  return guarded([&] {
    const Executable &loaded = *unwrap(nonNull(executable, "executable"));
    saveArtifact(nonNull(artifact, "artifact"), *loaded.manifest, loaded.files);
  });
}

StagecutStatus stagecutReadPlan(const char *artifact, char **json) {
  return guarded([&] {
    *nonNull(json, "json") = nullptr;
    format::Manifest manifest =
        format::readManifest(nonNull(artifact, "artifact"));
    *json = strdup(toJson(manifest.functions(0)).c_str());
    if (!*json)
      throw std::bad_alloc();
  });
}

size_t stagecutDeviceCount(const StagecutExecutable *executable) {
  return unwrap(executable)->devices.size();
}

int32_t stagecutDeviceThreads(const StagecutExecutable *executable,
                              size_t device) {
  const auto &devices = unwrap(executable)->devices;
  return device < devices.size() && devices[device] ? devices[device]->threads()
                                                    : 0;
}

double stagecutDeviceBusySeconds(const StagecutExecutable *executable,
                                 size_t device) {
  if (device >= stagecutDeviceCount(executable))
    return 0;
  return std::chrono::duration<double>(unwrap(executable)->busyTime(device))
      .count();
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

size_t stagecutFunctionCount(const StagecutExecutable *executable) {
  return unwrap(executable)->functions.size();
}

StagecutFunction *stagecutFunction(StagecutExecutable *executable,
                                   size_t index) {
  auto &functions = unwrap(executable)->functions;
  return index < functions.size() ? wrap(&functions[index]) : nullptr;
}

const StagecutSignature *stagecutSignature(const StagecutFunction *function) {
  return &unwrap(function)->signature.description();
}

const char *stagecutPlan(const StagecutFunction *function) {
  const char *json = nullptr;
  guarded([&] { json = unwrap(function)->plan().c_str(); });
  return json;
}

size_t stagecutPipelineDepth(const StagecutFunction *function) {
  return unwrap(function)->depth();
}

//===----------------------------------------------------------------------===//
// Requests
//===----------------------------------------------------------------------===//

/// The result is valid until this thread's next call.
static const Binding &bindInputs(const StagecutFunction *function,
                                 const StagecutInput *inputs, size_t count) {
  static thread_local Binding binding;
  unwrap(nonNull(function, "function"))
      ->signature.bind(spanOf(inputs, count, "inputs"), binding);
  return binding;
}

StagecutStatus stagecutOutputShapes(const StagecutFunction *function,
                                    const StagecutInput *inputs,
                                    size_t inputCount, int64_t *shapes) {
  return guarded([&] {
    const Binding &binding = bindInputs(function, inputs, inputCount);
    unwrap(function)->signature.writeOutputShapes(binding, shapes);
  });
}

StagecutStatus stagecutInputShapes(const StagecutFunction *function,
                                   const int64_t *symbols, int64_t *shapes) {
  return guarded([&] {
    const Signature &signature =
        unwrap(nonNull(function, "function"))->signature;
    if (signature.description().symbolCount != 0)
      nonNull(symbols, "symbols");
    signature.writeInputShapes(symbols, shapes);
  });
}

/// Checks a request, and passes it to the scheduler's `run` or `submit`.
template <typename Method>
static decltype(auto)
schedule(Method method, StagecutFunction *handle, const StagecutInput *inputs,
         size_t inputCount, const StagecutOutput *outputs, size_t outputCount) {
  const Binding &binding = bindInputs(handle, inputs, inputCount);
  Function &function = *unwrap(handle);
  auto buffers = spanOf(outputs, outputCount, "outputs");
  function.signature.checkBuffers(binding, buffers);
  return (function.executable.scheduler().*method)(function, binding, buffers);
}

StagecutStatus stagecutRun(StagecutFunction *function,
                           const StagecutInput *inputs, size_t inputCount,
                           const StagecutOutput *outputs, size_t outputCount) {
  return guarded([&] {
    schedule(&Scheduler::run, function, inputs, inputCount, outputs,
             outputCount);
  });
}

StagecutStatus stagecutSubmit(StagecutFunction *function,
                              const StagecutInput *inputs, size_t inputCount,
                              const StagecutOutput *outputs, size_t outputCount,
                              StagecutRequest **request) {
  return guarded([&] {
    *nonNull(request, "request") = nullptr;
    *request = wrap(&schedule(&Scheduler::submit, function, inputs, inputCount,
                              outputs, outputCount));
  });
}

static Executable &executableOf(const Request &request) {
  return static_cast<Function *>(request.pipeline)->executable;
}

StagecutStatus stagecutWait(StagecutRequest *handle, double timeoutSeconds) {
  // Thirty years is as good as for ever, and more could overflow the clock.
  std::optional<Clock::duration> timeout;
  if (timeoutSeconds >= 0 && timeoutSeconds < 1e9)
    timeout = std::chrono::duration_cast<Clock::duration>(
        std::chrono::duration<double>(timeoutSeconds));
  bool pending = false;
  StagecutStatus status = guarded([&] {
    Request &request = *unwrap(nonNull(handle, "request"));
    pending = !executableOf(request).scheduler().wait(request, timeout);
  });
  return pending ? STAGECUT_PENDING : status;
}

void stagecutAbandon(StagecutRequest *handle) {
  Request *request = unwrap(handle);
  if (request && !executableOf(*request).isInherited())
    executableOf(*request).scheduler().abandon(*request);
}

//===----------------------------------------------------------------------===//
// Traces
//===----------------------------------------------------------------------===//

StagecutStatus stagecutStartTrace(StagecutExecutable *executable) {
  return guarded([&] {
    Executable &loaded = *unwrap(nonNull(executable, "executable"));
    loaded.scheduler().startTrace(std::make_unique<Trace>(loaded.manifest));
  });
}

StagecutStatus stagecutStopTrace(StagecutExecutable *executable,
                                 StagecutTrace **trace) {
  return guarded([&] {
    *nonNull(trace, "trace") = nullptr;
    Executable &loaded = *unwrap(nonNull(executable, "executable"));
    *trace = wrap(loaded.scheduler().stopTrace().release());
  });
}

const char *stagecutTraceJson(const StagecutTrace *trace) {
  const char *json = nullptr;
  guarded([&] { json = unwrap(trace)->json().c_str(); });
  return json;
}

const StagecutTiming *stagecutTraceStages(const StagecutTrace *trace,
                                          size_t *count) {
  *count = unwrap(trace)->stages().size();
  return unwrap(trace)->stages().data();
}

const StagecutTiming *stagecutTraceSteps(const StagecutTrace *trace,
                                         size_t *count) {
  *count = unwrap(trace)->steps().size();
  return unwrap(trace)->steps().data();
}

void stagecutTraceDestroy(StagecutTrace *trace) { delete unwrap(trace); }
