// A device's code, loaded from memory.

#include "runtime/cpu/SharedObject.h"

#include "runtime/Failure.h"

#include <dlfcn.h>
#include <sys/mman.h>

namespace stagecut::runtime::cpu {

SharedObject::SharedObject(std::string fileName, std::string_view code)
    : name(std::move(fileName)), copy(memfd_create(name.c_str(), MFD_CLOEXEC)) {
  if (copy.get() < 0 || !copy.writeAll(code))
    throwSystemError("cannot copy ", name, " into memory");
  // A debugger opens this path too, and its "self" is another process.
  std::filesystem::path path =
      std::filesystem::canonical("/proc/self/fd") / std::to_string(copy.get());
  handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    throw format::Error(concat("cannot load ", name, ": ", dlerror()));
}

SharedObject::~SharedObject() { dlclose(handle); }

void *SharedObject::find(const std::string &symbol) const {
  if (void *address = dlsym(handle, symbol.c_str()))
    return address;
  throw format::Error(
      concat(name, " has no entry '", symbol, "'; compile the model again"));
}

} // namespace stagecut::runtime::cpu
