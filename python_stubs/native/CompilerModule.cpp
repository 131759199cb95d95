// The module stagecut._compiler: the compiler's C API, without the GIL.

#include "python_stubs/native/Unlocked.h"
#include "stagecut/compiler.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstring>
#include <memory>

namespace nb = nanobind;
using namespace nb::literals;

namespace {

// Paths and names need not be UTF-8, so text crosses as bytes.
using Options = std::vector<std::pair<nb::bytes, nb::bytes>>;

const char *cString(const nb::bytes &text) {
  if (std::strlen(text.c_str()) != text.size())
    throw nb::value_error("embedded null byte");
  return text.c_str();
}

/// Gives whether the call succeeded, its diagnostics and its output.
template <typename Function, typename... Arguments>
std::tuple<bool, nb::bytes, nb::bytes>
call(Function function, const Options &options, Arguments... arguments) {
  std::vector<StagecutOption> list;
  for (const auto &[name, value] : options)
    list.push_back({cString(name), cString(value)});
  std::unique_ptr<StagecutReport, void (*)(StagecutReport *)> report(
      stagecut::python::unlocked(function, arguments..., list.data(),
                                 list.size()),
      stagecutReportDestroy);
  return {stagecutReportSucceeded(report.get()) != 0,
          nb::bytes(stagecutReportDiagnostics(report.get())),
          nb::bytes(stagecutReportOutput(report.get()))};
}

} // namespace

NB_MODULE(_compiler, module) {
  module.def(
      "compile",
      [](const nb::bytes &model, const nb::bytes &artifact,
         const Options &options) {
        return call(stagecutCompile, options, cString(model),
                    cString(artifact));
      },
      "model"_a, "artifact"_a, "options"_a);
  module.def(
      "annotate",
      [](const nb::bytes &model, const nb::bytes &output,
         const Options &options) {
        return call(stagecutAnnotate, options, cString(model), cString(output));
      },
      "model"_a, "output"_a, "options"_a);
  module.def(
      "inspect",
      [](const nb::bytes &model, const Options &options) {
        return call(stagecutInspect, options, cString(model));
      },
      "model"_a, "options"_a);
}
