// The runtime's C API: load an artifact, describe it, and run it.
//
// Every function may be called from any thread, and at the same time as any
// other, except that a handle must be out of use when it is released. Strings
// and arrays that a handle gives out live as long as the handle. Those passed
// in are not kept, except for the data of a request's tensors.

#ifndef STAGECUT_RUNTIME_H
#define STAGECUT_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STAGECUT_RUNTIME_API __attribute__((visibility("default")))

//===----------------------------------------------------------------------===//
// Versions, errors and types
//===----------------------------------------------------------------------===//

/// Changes whenever a declaration here changes incompatibly.
#define STAGECUT_API_VERSION 1

/// The STAGECUT_API_VERSION that the library was built with.
STAGECUT_RUNTIME_API int stagecutApiVersion(void);

/// The release, such as "0.1.0".
STAGECUT_RUNTIME_API const char *stagecutVersion(void);

typedef enum StagecutStatus {
  STAGECUT_OK = 0,
  /// From stagecutWait alone: the request is still in flight.
  STAGECUT_PENDING = 1,
  /// A wrong input, output buffer or option.
  STAGECUT_INVALID_ARGUMENT = 2,
  /// The artifact is missing or damaged, cannot be written, or was made for
  /// another version or processor.
  STAGECUT_ARTIFACT_ERROR = 3,
  /// A kernel refused the request's data, such as an index out of range.
  STAGECUT_REQUEST_FAILED = 4,
  /// The system refused memory, a thread or a descriptor.
  STAGECUT_SYSTEM_ERROR = 5,
  /// The executable was loaded before this process was forked.
  STAGECUT_FORKED = 6,
} StagecutStatus;

/// The message of this thread's latest failed call, valid until its next one.
/// It quotes names as the model spells them, which need not be UTF-8.
STAGECUT_RUNTIME_API const char *stagecutLastError(void);

/// Numbered as in ONNX's TensorProto.DataType.
typedef int32_t StagecutType;
enum {
  STAGECUT_FLOAT32 = 1,
  STAGECUT_UINT8 = 2,
  STAGECUT_INT8 = 3,
  STAGECUT_UINT16 = 4,
  STAGECUT_INT16 = 5,
  STAGECUT_INT32 = 6,
  STAGECUT_INT64 = 7,
  STAGECUT_BOOL = 9,
  STAGECUT_FLOAT64 = 11,
  STAGECUT_UINT32 = 12,
  STAGECUT_UINT64 = 13,
};

/// As NumPy spells it, such as "float32". "unsupported" if not listed above.
STAGECUT_RUNTIME_API const char *stagecutTypeName(StagecutType type);

/// Bytes per element. Zero if not listed above.
STAGECUT_RUNTIME_API size_t stagecutTypeSize(StagecutType type);

//===----------------------------------------------------------------------===//
// Executables
//===----------------------------------------------------------------------===//

/// A loaded artifact, with its devices and their threads.
typedef struct StagecutExecutable StagecutExecutable;

/// All zeros gives the defaults.
typedef struct StagecutLoadOptions {
  /// Threads per CPU device, at most 1024. Zero divides the process's cores
  /// among the devices.
  int32_t threads;
} StagecutLoadOptions;

/// Checks and loads the folder `artifact`, which may then be deleted or
/// replaced. `options` may be null. Release the result with stagecutUnload.
STAGECUT_RUNTIME_API StagecutStatus
stagecutLoad(const char *artifact, const StagecutLoadOptions *options,
             StagecutExecutable **executable);

/// Also abandons the requests still in flight, whose handles become invalid.
/// Accepts null, and is safe in a forked child.
STAGECUT_RUNTIME_API void stagecutUnload(StagecutExecutable *executable);

/// Writes a copy, which appears whole or not at all, and replaces nothing but
/// an earlier artifact or an empty folder.
STAGECUT_RUNTIME_API StagecutStatus
stagecutSave(const StagecutExecutable *executable, const char *artifact);

/// Gives what stagecutPlan would for the first function, from the manifest
/// alone: no code is loaded, and any target will do. Release it with `free`.
STAGECUT_RUNTIME_API StagecutStatus stagecutReadPlan(const char *artifact,
                                                     char **json);

STAGECUT_RUNTIME_API size_t
stagecutDeviceCount(const StagecutExecutable *executable);

/// The size of a device's team. Zero if it has no stage, or does not exist.
STAGECUT_RUNTIME_API int32_t
stagecutDeviceThreads(const StagecutExecutable *executable, size_t device);

/// The time that a device has spent in finished stages since it was loaded.
STAGECUT_RUNTIME_API double
stagecutDeviceBusySeconds(const StagecutExecutable *executable, size_t device);

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

/// Something to run. It belongs to its executable.
typedef struct StagecutFunction StagecutFunction;

/// An input or an output. Each array has `rank` entries.
typedef struct StagecutPort {
  const char *name;
  StagecutType type;
  size_t rank;
  /// Each axis as text, such as "384" or "past + seq".
  const char *const *shape;
  /// No request's size is outside these. They are equal on a fixed axis.
  const int64_t *minShape;
  const int64_t *maxShape;
} StagecutPort;

/// A size that each request chooses, through the shapes of its inputs.
typedef struct StagecutSymbol {
  const char *name;
  int64_t min;
  int64_t max;
} StagecutSymbol;

typedef struct StagecutSignature {
  const char *name;
  const StagecutPort *inputs;
  size_t inputCount;
  const StagecutPort *outputs;
  size_t outputCount;
  const StagecutSymbol *symbols;
  size_t symbolCount;
} StagecutSignature;

/// At least one.
STAGECUT_RUNTIME_API size_t
stagecutFunctionCount(const StagecutExecutable *executable);

/// Function 0 is the model. Null if `index` is out of range.
STAGECUT_RUNTIME_API StagecutFunction *
stagecutFunction(StagecutExecutable *executable, size_t index);

STAGECUT_RUNTIME_API const StagecutSignature *
stagecutSignature(const StagecutFunction *function);

/// JSON with `inputs`, `outputs`, `symbols`, `stages` and `nodes`. Null only
/// if memory ran out.
STAGECUT_RUNTIME_API const char *stagecutPlan(const StagecutFunction *function);

/// How many submitted requests keep every device busy.
STAGECUT_RUNTIME_API size_t
stagecutPipelineDepth(const StagecutFunction *function);

//===----------------------------------------------------------------------===//
// Requests
//===----------------------------------------------------------------------===//

typedef struct StagecutInput {
  /// Null means the function's input at this position.
  const char *name;
  StagecutType type;
  size_t rank;
  const int64_t *shape;
  /// Dense, row-major and aligned for its type. May be null if it is empty.
  const void *data;
} StagecutInput;

/// Room for an output, aligned for its type. It must not overlap an input or
/// another output.
typedef struct StagecutOutput {
  void *data;
  /// At least what the output takes at this request's sizes.
  size_t bytes;
} StagecutOutput;

/// Checks everything about `inputs` but their data, then writes the outputs'
/// shapes end to end. `shapes` needs room for the sum of the outputs' ranks.
STAGECUT_RUNTIME_API StagecutStatus stagecutOutputShapes(
    const StagecutFunction *function, const StagecutInput *inputs,
    size_t inputCount, int64_t *shapes);

/// Writes the inputs' shapes end to end, given a value for each symbol.
STAGECUT_RUNTIME_API StagecutStatus stagecutInputShapes(
    const StagecutFunction *function, const int64_t *symbols, int64_t *shapes);

/// Runs one request, working on it with the calling thread. `outputs` are in
/// the function's order, and hold nothing of use after a failure.
STAGECUT_RUNTIME_API StagecutStatus stagecutRun(StagecutFunction *function,
                                                const StagecutInput *inputs,
                                                size_t inputCount,
                                                const StagecutOutput *outputs,
                                                size_t outputCount);

/// A request in flight. stagecutWait or stagecutAbandon releases it.
typedef struct StagecutRequest StagecutRequest;

/// Checks and queues a request, and never blocks. The tensors' data is used in
/// place until the request is released. A function's requests finish in order.
STAGECUT_RUNTIME_API StagecutStatus
stagecutSubmit(StagecutFunction *function, const StagecutInput *inputs,
               size_t inputCount, const StagecutOutput *outputs,
               size_t outputCount, StagecutRequest **request);

/// Sleeps until the request finishes or `timeoutSeconds` pass; a negative
/// timeout never does. Any status but STAGECUT_PENDING releases the request.
STAGECUT_RUNTIME_API StagecutStatus stagecutWait(StagecutRequest *request,
                                                 double timeoutSeconds);

/// Skips the stages that have not started, waits for those that have, and
/// releases the request. To drop several, start with the newest. Accepts null.
STAGECUT_RUNTIME_API void stagecutAbandon(StagecutRequest *request);

//===----------------------------------------------------------------------===//
// Traces
//===----------------------------------------------------------------------===//

/// What ran between stagecutStartTrace and stagecutStopTrace.
typedef struct StagecutTrace StagecutTrace;

/// The time spent in one stage, or in one step (a kernel call) of a stage.
typedef struct StagecutTiming {
  size_t function;
  int32_t stage;
  int32_t device;
  /// Empty for a stage.
  const char *kernel;
  /// The innermost module that holds those of its nodes that have one.
  const char *module;
  /// Of one run, with every symbol at its bound. The microbatches of a request
  /// make one run.
  double flops;
  int64_t runs;
  /// Summed over the runs.
  double seconds;
} StagecutTiming;

/// Starts timing every step. It is an error if a trace is already under way.
STAGECUT_RUNTIME_API StagecutStatus
stagecutStartTrace(StagecutExecutable *executable);

/// Release the result with stagecutTraceDestroy. It may outlive `executable`.
STAGECUT_RUNTIME_API StagecutStatus
stagecutStopTrace(StagecutExecutable *executable, StagecutTrace **trace);

/// In the Trace Event format that Perfetto and Chrome read, with a track for
/// each device. It keeps the first million events; the sums cover them all.
/// Null only if memory ran out.
STAGECUT_RUNTIME_API const char *stagecutTraceJson(const StagecutTrace *trace);

/// Every stage of the executable, in order.
STAGECUT_RUNTIME_API const StagecutTiming *
stagecutTraceStages(const StagecutTrace *trace, size_t *count);

/// Every step of every stage, in order.
STAGECUT_RUNTIME_API const StagecutTiming *
stagecutTraceSteps(const StagecutTrace *trace, size_t *count);

/// Accepts null.
STAGECUT_RUNTIME_API void stagecutTraceDestroy(StagecutTrace *trace);

#ifdef __cplusplus
}
#endif

#endif // STAGECUT_RUNTIME_H
