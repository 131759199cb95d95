#include "tools/stagecut/Compiler.h"

#include "stagecut/compiler.h"
#include "tools/stagecut/Progress.h"
#include "tools/stagecut/Text.h"

#include <dlfcn.h>

#include <iostream>
#include <memory>

namespace stagecut::cli {

static void *findSymbol(const char *name) {
  // The executable's run path leads to it, as it does to the runtime.
  static void *library = dlopen(STAGECUT_COMPILER_LIBRARY, RTLD_LAZY);
  void *symbol = library ? dlsym(library, name) : nullptr;
  if (!symbol)
    fail("cannot load the compiler: ", dlerror());
  return symbol;
}

#define COMPILER(function)                                                     \
  reinterpret_cast<decltype(&(function))>(findSymbol(#function))

/// Prints the diagnostics, and returns the output.
static std::string finish(StagecutReport *given, bool showWarnings = true) {
  std::unique_ptr<StagecutReport, void (*)(StagecutReport *)> report(
      given, COMPILER(stagecutReportDestroy));
  bool succeeded = COMPILER(stagecutReportSucceeded)(given) != 0;
  if (showWarnings || !succeeded)
    std::cerr << printable(COMPILER(stagecutReportDiagnostics)(given),
                           /*keepNewlines=*/true);
  if (!succeeded)
    throw CompilerFailure();
  return COMPILER(stagecutReportOutput)(given);
}

/// Calls `function` with the arguments and the options, and shows its progress.
template <typename Function, typename... Strings>
static StagecutReport *call(const std::string &task, Function function,
                            const CompilerOptions &options,
                            const Strings &...arguments) {
  std::vector<StagecutOption> list;
  for (const auto &[name, value] : options)
    list.push_back({name.c_str(), value.c_str()});
  Progress progress(task);
  COMPILER(stagecutSetProgress)(
      [](const char *step, void *data) {
        static_cast<Progress *>(data)->setStep(step);
      },
      &progress);
  StagecutReport *report =
      function(arguments.c_str()..., list.data(), list.size());
  COMPILER(stagecutSetProgress)(nullptr, nullptr);
  return report;
}

void compileModel(const std::string &model, const std::string &artifact,
                  const CompilerOptions &options, const std::string &task,
                  bool showWarnings) {
  finish(call(task, COMPILER(stagecutCompile), options, model, artifact),
         showWarnings);
}

void annotateModel(const std::string &model, const std::string &output,
                   const CompilerOptions &options) {
  finish(
      call("annotating", COMPILER(stagecutAnnotate), options, model, output));
}

std::string describeProfile(const std::string &artifact,
                            const std::vector<double> &seconds) {
  return finish(COMPILER(stagecutDescribeProfile)(
      artifact.c_str(), seconds.data(), seconds.size()));
}

std::string emitModel(const std::string &model, const std::string &step,
                      const CompilerOptions &options) {
  return finish(
      call("compiling", COMPILER(stagecutEmit), options, model, step));
}

std::string inspectModel(const std::string &model,
                         const CompilerOptions &options) {
  return finish(call("planning", COMPILER(stagecutInspect), options, model));
}

} // namespace stagecut::cli
