// The module stagecut._runtime: the runtime's C API, on NumPy arrays.

#include "python_stubs/native/Request.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/unique_ptr.h>

using namespace stagecut::python;
using namespace nb::literals;
using Path = std::filesystem::path;

#define INPUTS "inputs: collections.abc.Mapping[str, numpy.typing.ArrayLike]"
#define OUTPUTS "dict[str, numpy.typing.NDArray[typing.Any]]"

static void save(const Executable &executable, const Path &artifact) {
  check(unlocked(stagecutSave, executable.handle.get(), artifact.c_str()));
}

static nb::str plan(const Executable &executable) {
  const char *json = stagecutPlan(executable.function);
  if (!json)
    throw std::bad_alloc();
  return nb::str(json);
}

static nb::str readPlan(const Path &artifact) {
  char *json = nullptr;
  check(stagecutReadPlan(artifact.c_str(), &json));
  return nb::str(
      std::unique_ptr<char, void (*)(void *)>(json, std::free).get());
}

NB_MODULE(_runtime, module) {
  importNumPy();
  // A daemon thread may hold an executable at exit, which is no leak.
  nb::set_leak_warnings(false);
  module.def("version", stagecutVersion);
  module.def("read_plan", readPlan, "artifact"_a);

  nb::class_<Request>(module, "Request")
      .def("wait", &Request::wait, nb::sig("def wait(self) -> " OUTPUTS))
      .def("abandon", &Request::abandon);

  nb::class_<Executable>(module, "Executable")
      .def(
          "__init__",
          [](Executable *self, const Path &artifact, int32_t threads) {
            new (self) Executable(artifact.c_str(), threads);
          },
          "artifact"_a, "threads"_a)
      .def("run", &Request::run, "inputs"_a.none(),
           nb::sig("def run(self, " INPUTS ") -> " OUTPUTS))
      .def("submit", &Request::submit, "inputs"_a.none(),
           nb::sig("def submit(self, " INPUTS ") -> Request"))
      .def("save", save, "artifact"_a)
      .def("plan", plan)
      .def("pipeline_depth", [](const Executable &executable) {
        return stagecutPipelineDepth(executable.function);
      });
}
