// Calls into the C APIs with the GIL released.

#ifndef STAGECUT_PYTHON_STUBS_NATIVE_UNLOCKED_H
#define STAGECUT_PYTHON_STUBS_NATIVE_UNLOCKED_H

#include <Python.h>

#include <unistd.h>

namespace stagecut::python {

template <typename Function, typename... Arguments>
auto unlocked(Function function, Arguments... arguments) {
  struct Released {
    PyThreadState *state = PyEval_SaveThread();

    // At exit, Python ends a daemon thread that asks for the GIL by unwinding
    // it, which would abort here, as it does in nanobind's guard. Park it.
    ~Released() {
      try {
        PyEval_RestoreThread(state);
      } catch (...) {
        while (true)
          pause();
      }
    }
  } released;
  return function(arguments...);
}

} // namespace stagecut::python

#endif // STAGECUT_PYTHON_STUBS_NATIVE_UNLOCKED_H
