// The compiler's C API. Every function may be called from any thread.

#ifndef STAGECUT_COMPILER_H
#define STAGECUT_COMPILER_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STAGECUT_COMPILER_API __attribute__((visibility("default")))

/// An option as the command line spells it, without the dashes, such as
/// {"shard", "encoder.layer.0=1"}. The names are `devices`, `shard`, `plan`,
/// `configuration`, `dim`, `pin`, `memory`, `speed`, `profile`, `microbatch`,
/// `target` and `opt-level`; `shard`, `dim` and `pin` repeat.
///
/// Two more serve to check a build. `reference`, with any value, gives plain
/// loops on one device, whatever the model and the other options say.
/// {"expose", "N"} adds the results of modules as outputs, named after them and
/// in the model's order: window N, from 0, of about 256 MiB each.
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

/// Writes a copy of the ONNX file `model` whose nodes carry the placement that
/// compiling would make. `output` appears whole or not at all.
STAGECUT_COMPILER_API StagecutReport *
stagecutAnnotate(const char *model, const char *output,
                 const StagecutOption *options, size_t optionCount);

/// Gives the text of a file for the option `profile` as the report's output.
/// `seconds` holds the time on one core, for one request, of each step of the
/// artifact's first function, in the order of stagecutTraceSteps.
STAGECUT_COMPILER_API StagecutReport *
stagecutDescribeProfile(const char *artifact, const double *seconds,
                        size_t count);

/// Is told the name of each step as it starts: those of stagecutEmit, then
/// `link`. It runs on the thread that called the compiler.
typedef void (*StagecutProgress)(const char *step, void *data);

/// Holds for the later calls of this thread. Null, the default, turns it off.
STAGECUT_COMPILER_API void stagecutSetProgress(StagecutProgress callback,
                                               void *data);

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
