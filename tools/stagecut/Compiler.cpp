#include "tools/stagecut/Compiler.h"

#include "stagecut/compiler.h"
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

/// Calls `function` with the arguments and the options, prints the diagnostics,
/// and returns the output.
template <typename Function, typename... Strings>
static std::string call(Function function, const CompilerOptions &options,
                        const Strings &...arguments) {
  std::vector<StagecutOption> list;
  for (const auto &[name, value] : options)
    list.push_back({name.c_str(), value.c_str()});
  std::unique_ptr<StagecutReport, void (*)(StagecutReport *)> report(
      function(arguments.c_str()..., list.data(), list.size()),
      COMPILER(stagecutReportDestroy));
  std::cerr << printable(COMPILER(stagecutReportDiagnostics)(report.get()),
                         /*keepNewlines=*/true);
  if (!COMPILER(stagecutReportSucceeded)(report.get()))
    throw CompilerFailure();
  return COMPILER(stagecutReportOutput)(report.get());
}

void compileModel(const std::string &model, const std::string &artifact,
                  const CompilerOptions &options) {
  call(COMPILER(stagecutCompile), options, model, artifact);
}

std::string emitModel(const std::string &model, const std::string &step,
                      const CompilerOptions &options) {
  return call(COMPILER(stagecutEmit), options, model, step);
}

std::string inspectModel(const std::string &model,
                         const CompilerOptions &options) {
  return call(COMPILER(stagecutInspect), options, model);
}

} // namespace stagecut::cli
