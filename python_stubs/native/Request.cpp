#include "python_stubs/native/Request.h"

// NumPy's own API takes any layout in one call, and makes an array in a
// fraction of the time that going through DLPack does.
#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <cstring>
#include <utility>

namespace stagecut::python {
namespace {

static_assert(std::is_same_v<npy_intp, int64_t>);

/// How long a wait may keep Python from noticing Ctrl-C.
constexpr double signalCheckSeconds = 0.05;

constexpr std::pair<StagecutType, int> types[] = {
    {STAGECUT_FLOAT32, NPY_FLOAT32},
    {STAGECUT_INT64, NPY_INT64},
    {STAGECUT_INT32, NPY_INT32},
    {STAGECUT_BOOL, NPY_BOOL},
    {STAGECUT_FLOAT64, NPY_FLOAT64},
    {STAGECUT_INT16, NPY_INT16},
    {STAGECUT_INT8, NPY_INT8},
    {STAGECUT_UINT64, NPY_UINT64},
    {STAGECUT_UINT32, NPY_UINT32},
    {STAGECUT_UINT16, NPY_UINT16},
    {STAGECUT_UINT8, NPY_UINT8},
    // NumPy tells `long long` from `long`, though both are 64 bits.
    {STAGECUT_INT64, NPY_LONGLONG},
    {STAGECUT_UINT64, NPY_ULONGLONG}};

StagecutType fromNumPy(int number) {
  for (auto [ours, theirs] : types)
    if (theirs == number)
      return ours;
  return 0;
}

int toNumPy(StagecutType type) {
  for (auto [ours, theirs] : types)
    if (ours == type)
      return theirs;
  return NPY_NOTYPE;
}

/// Takes the result of a C API call, which is null if the call raised.
nb::object own(PyObject *object) {
  if (!object)
    throw nb::python_error();
  return nb::steal(object);
}

PyArrayObject *asArray(nb::handle object) {
  return reinterpret_cast<PyArrayObject *>(object.ptr());
}

} // namespace

void importNumPy() {
  if (PyArray_ImportNumPyAPI() != 0)
    throw nb::python_error();
}

void fail(const std::string &message) {
  nb::object text = own(PyUnicode_DecodeUTF8(
      message.data(), std::ssize(message), "backslashreplace"));
  nb::object type = nb::module_::import_("stagecut._errors").attr("Error");
  PyErr_SetObject(type.ptr(), text.ptr());
  throw nb::python_error();
}

void check(StagecutStatus status) {
  if (status != STAGECUT_OK)
    fail(stagecutLastError());
}

Executable::Executable(const char *artifact, int32_t threads) {
  StagecutLoadOptions options{threads};
  StagecutExecutable *loaded = nullptr;
  check(unlocked(stagecutLoad, artifact, &options, &loaded));
  handle.reset(loaded, stagecutUnload);
  function = stagecutFunction(loaded, 0);
  const StagecutSignature &signature = *stagecutSignature(function);
  for (size_t i = 0; i < signature.outputCount; ++i) {
    std::string_view name = signature.outputs[i].name;
    outputNames.push_back(own(PyUnicode_DecodeUTF8(
        name.data(), std::ssize(name), "surrogateescape")));
  }
}

Request::Request(const Executable &executable, nb::handle given, bool copy)
    : owner(executable.handle) {
  // A copy is safe from whatever code converting a value may run.
  nb::dict items;
  if (PyDict_Merge(items.ptr(), given.ptr(), /*override=*/1) != 0) {
    if (!PyErr_ExceptionMatches(PyExc_AttributeError))
      throw nb::python_error();
    PyErr_Clear();
    throw nb::type_error("a request is a mapping from input names to arrays");
  }
  held.reserve(2 * items.size());
  inputs.reserve(items.size());
  shapes.reserve(4 * items.size());
  for (auto [name, value] : items)
    addInput(name, value, copy);
  const int64_t *shape = shapes.data();
  for (StagecutInput &input : inputs)
    input.shape = std::exchange(shape, shape + input.rank);
  allocateOutputs(executable);
}

void Request::addInput(nb::handle name, nb::handle value, bool copy) {
  auto quoted = [&] { return std::string(nb::repr(name).c_str()); };
  if (!nb::isinstance<nb::str>(name))
    fail(quoted() + " is not an input's name, which is a str");
  auto bytes = nb::borrow<nb::bytes>(held.emplace_back(
      own(PyUnicode_AsEncodedString(name.ptr(), "utf-8", "surrogateescape"))));
  if (std::strlen(bytes.c_str()) != bytes.size())
    fail(quoted() + " is not an input's name, since it has a null character");

  int flags = NPY_ARRAY_IN_ARRAY | NPY_ARRAY_NOTSWAPPED |
              (copy ? NPY_ARRAY_ENSURECOPY : 0);
  nb::handle object = held.emplace_back(
      own(PyArray_CheckFromAny(value.ptr(), nullptr, 0, 0, flags, nullptr)));
  PyArrayObject *array = asArray(object);
  StagecutType type = fromNumPy(PyArray_TYPE(array));
  if (!type)
    fail("input " + quoted() + " has the unsupported type " +
         nb::str("{}").format(object.attr("dtype")).c_str() +
         "; convert it with astype");
  // Another thread may reshape the array once the GIL is released.
  size_t rank = PyArray_NDIM(array);
  shapes.insert(shapes.end(), PyArray_DIMS(array), PyArray_DIMS(array) + rank);
  inputs.push_back({bytes.c_str(), type, rank, nullptr, PyArray_DATA(array)});
}

void Request::allocateOutputs(const Executable &executable) {
  const StagecutSignature &signature = *stagecutSignature(executable.function);
  size_t axes = 0;
  for (size_t i = 0; i < signature.outputCount; ++i)
    axes += signature.outputs[i].rank;
  std::vector<int64_t> sizes(axes);
  check(stagecutOutputShapes(executable.function, inputs.data(), inputs.size(),
                             sizes.data()));

  outputs.reserve(signature.outputCount);
  const int64_t *shape = sizes.data();
  for (size_t i = 0; i < signature.outputCount; ++i) {
    const StagecutPort &port = signature.outputs[i];
    // `results` alone would drop the first of two outputs with one name.
    nb::handle object = held.emplace_back(own(PyArray_SimpleNew(
        static_cast<int>(port.rank), shape, toNumPy(port.type))));
    shape += port.rank;
    outputs.push_back({PyArray_DATA(asArray(object)),
                       static_cast<size_t>(PyArray_NBYTES(asArray(object)))});
    results[executable.outputNames[i]] = object;
  }
}

nb::dict Request::run(const Executable &executable, nb::handle inputs) {
  Request request(executable, inputs, /*copy=*/false);
  check(unlocked(stagecutRun, executable.function, request.inputs.data(),
                 request.inputs.size(), request.outputs.data(),
                 request.outputs.size()));
  return request.results;
}

std::unique_ptr<Request> Request::submit(const Executable &executable,
                                         nb::handle inputs) {
  std::unique_ptr<Request> request(
      new Request(executable, inputs, /*copy=*/true));
  check(stagecutSubmit(executable.function, request->inputs.data(),
                       request->inputs.size(), request->outputs.data(),
                       request->outputs.size(), &request->inFlight));
  return request;
}

nb::dict Request::wait() {
  while (true) {
    // No other thread may release the handle while this one waits on it.
    StagecutRequest *request = std::exchange(inFlight, nullptr);
    if (!request)
      fail("the request is no longer in flight");
    StagecutStatus status = unlocked(stagecutWait, request, signalCheckSeconds);
    if (status != STAGECUT_PENDING) {
      check(status);
      return results;
    }
    inFlight = request;
    if (PyErr_CheckSignals() != 0)
      throw nb::python_error();
  }
}

void Request::abandon() {
  if (inFlight)
    unlocked(stagecutAbandon, std::exchange(inFlight, nullptr));
}

} // namespace stagecut::python
