// A device's code, loaded from memory.
//
// `dlopen` hands back an object that it already has if the path or the inode
// matches. Loading a private copy gives each executable the very bytes that
// were checked, whatever has become of the artifact's folder.

#ifndef STAGECUT_RUNTIME_CPU_SHAREDOBJECT_H
#define STAGECUT_RUNTIME_CPU_SHAREDOBJECT_H

#include "runtime/format/Files.h"

#include <string>
#include <string_view>

namespace stagecut::runtime::cpu {

class SharedObject {
public:
  SharedObject(std::string name, std::string_view code);
  ~SharedObject();

  /// Throws if there is no such symbol.
  void *find(const std::string &symbol) const;

private:
  std::string name;
  /// Its number is part of the object's path, so it stays open to keep that
  /// path from being used again.
  format::Descriptor copy;
  void *handle = nullptr;
};

} // namespace stagecut::runtime::cpu

#endif // STAGECUT_RUNTIME_CPU_SHAREDOBJECT_H
