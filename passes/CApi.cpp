#include "stagecut/compiler.h"

#include "dialects/graph/Function.h"
#include "passes/Pipeline.h"
#include "passes/Registration.h"
#include "passes/link/Manifest.h"
#include "runtime/format/PlanJson.h"

using namespace stagecut;

struct StagecutReport {
  bool succeeded = false;
  std::string diagnostics;
  std::string output;
};

namespace {

void print(llvm::raw_ostream &out, Diagnostic &diagnostic) {
  DiagnosticSeverity severity = diagnostic.getSeverity();
  if (severity == DiagnosticSeverity::Error)
    out << "error: ";
  else
    out << (severity == DiagnosticSeverity::Warning ? "warning: " : "note: ");
  LocationAttr location = diagnostic.getLocation();
  if (auto name = location.findInstanceOf<NameLoc>())
    out << name.getName().getValue() << ": ";
  else if (auto file = location.findInstanceOf<FileLineColLoc>())
    out << file.getFilename().getValue() << ':' << file.getLine() << ':'
        << file.getColumn() << ": ";
  out << diagnostic << '\n';
  for (Diagnostic &note : diagnostic.getNotes())
    print(out, note);
}

/// Runs `work` in a context of its own, and collects what is said there.
StagecutReport *
run(const StagecutOption *given, size_t count,
    function_ref<LogicalResult(MLIRContext &, const Options &, std::string &)>
        work) {
  auto report = std::make_unique<StagecutReport>();
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  context.printOpOnDiagnostic(false);
  llvm::raw_string_ostream diagnostics(report->diagnostics);
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    print(diagnostics, diagnostic);
  });

  Options options;
  bool valid = true;
  for (const StagecutOption &option : ArrayRef(given, count))
    valid &= succeeded(
        options.add(option.name, option.value, UnknownLoc::get(&context)));
  report->succeeded =
      valid && succeeded(work(context, options, report->output));
  return report.release();
}

} // namespace

StagecutReport *stagecutCompile(const char *model, const char *artifact,
                                const StagecutOption *options,
                                size_t optionCount) {
  return run(options, optionCount,
             [&](MLIRContext &context, const Options &parsed, std::string &) {
               auto compilation = Compilation::open(context, model, parsed);
               return failed(compilation)
                          ? failure()
                          : compilation->writeArtifact(artifact);
             });
}

StagecutReport *stagecutEmit(const char *model, const char *step,
                             const StagecutOption *options,
                             size_t optionCount) {
  auto emit = [&](MLIRContext &context, const Options &parsed,
                  std::string &output) {
    FailureOr<Step> last = lookUpStep(step, UnknownLoc::get(&context));
    if (failed(last))
      return failure();
    auto compilation = Compilation::open(context, model, parsed);
    if (failed(compilation) || failed(compilation->runThrough(*last)))
      return failure();
    llvm::raw_string_ostream stream(output);
    compilation->getModule().print(stream);
    return success();
  };
  return run(options, optionCount, emit);
}

StagecutReport *stagecutInspect(const char *model,
                                const StagecutOption *options,
                                size_t optionCount) {
  auto inspect = [&](MLIRContext &context, const Options &parsed,
                     std::string &output) {
    auto compilation = Compilation::open(context, model, parsed,
                                         /*allowUnbound=*/!parsed.devices);
    if (failed(compilation))
      return failure();
    ModuleOp module = compilation->getModule();
    if (!parsed.devices && compilation->getStep() < Step::Split) {
      output = format::toJson(describeGraph(graph::getModel(module)));
      return success();
    }
    if (failed(compilation->runThrough(Step::Kernels)))
      return failure();
    program::FunctionOp function = program::getFunction(module);
    if (function)
      output = format::toJson(describeProgram(function));
    return success(function != nullptr);
  };
  return run(options, optionCount, inspect);
}

int stagecutReportSucceeded(const StagecutReport *report) {
  return report->succeeded;
}

const char *stagecutReportDiagnostics(const StagecutReport *report) {
  return report->diagnostics.c_str();
}

const char *stagecutReportOutput(const StagecutReport *report) {
  return report->output.c_str();
}

void stagecutReportDestroy(StagecutReport *report) { delete report; }
