// `--pin INPUT=VALUE`: inputs that become constants.

#ifndef STAGECUT_PASSES_IMPORT_PINS_H
#define STAGECUT_PASSES_IMPORT_PINS_H

#include "passes/import/Emitter.h"

namespace stagecut::importer {

struct Pin {
  /// `text` is a number, true, false, or nested lists of them, as in JSON.
  static Pin parse(Location location, StringRef text, Type element);

  /// One value fills any shape; a flat list fills one with as many elements.
  Value build(Emitter &emitter, TensorType type) const;

  Shape shape;
  Elements elements;
};

} // namespace stagecut::importer

#endif // STAGECUT_PASSES_IMPORT_PINS_H
