// The compiler's C API. Every function may be called from any thread.

#ifndef STAGECUT_COMPILER_H
#define STAGECUT_COMPILER_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STAGECUT_COMPILER_API __attribute__((visibility("default")))

/// An option as the command line spells it, without the dashes, such as
/// {"shard", "encoder.layer.0=1"}. The names are `devices`, `shard`, `dim`,
/// `pin`, `memory`, `microbatch`, `target` and `opt-level`; `shard`, `dim` and
/// `pin` repeat.
typedef struct StagecutOption {
  const char *name;
  const char *value;
} StagecutOption;

/// The outcome of a call below. The caller destroys it.
typedef struct StagecutReport StagecutReport;

/// Compiles the .onnx, ONNX text or .mlir file `model` into the folder
/// `artifact`, which appears whole or not at all.
STAGECUT_COMPILER_API StagecutReport *
stagecutCompile(const char *model, const char *artifact,
                const StagecutOption *options, size_t optionCount);

/// Stops after `step`, and gives the MLIR as the report's output. The steps are
/// `import`, `simplify`, `shard`, `fuse`, `split`, `calls`, `memory`,
/// `kernels`.
STAGECUT_COMPILER_API StagecutReport *
stagecutEmit(const char *model, const char *step, const StagecutOption *options,
             size_t optionCount);

/// Gives a plan in JSON as the report's output. With a `devices` option it is
/// the plan that compiling would make. Without, it holds the nodes as the model
/// and the rules annotate them, -1 included, and no stages.
STAGECUT_COMPILER_API StagecutReport *
stagecutInspect(const char *model, const StagecutOption *options,
                size_t optionCount);

/// Zero if the call failed.
STAGECUT_COMPILER_API int stagecutReportSucceeded(const StagecutReport *report);

/// Errors, warnings and notes, a line each. Lives as long as the report.
STAGECUT_COMPILER_API const char *
stagecutReportDiagnostics(const StagecutReport *report);

/// Lives as long as the report.
STAGECUT_COMPILER_API const char *
stagecutReportOutput(const StagecutReport *report);

STAGECUT_COMPILER_API void stagecutReportDestroy(StagecutReport *report);

#ifdef __cplusplus
}
#endif

#endif // STAGECUT_COMPILER_H
