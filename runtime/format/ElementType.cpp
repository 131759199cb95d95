// The names and sizes of element types.

#include "runtime/format/ElementType.h"

#include "runtime/format/manifest.pb.h"

namespace stagecut::format {

ElementInfo elementInfo(int type) {
  switch (type) {
  case BOOL:
    return {"bool", 1};
  case INT8:
    return {"int8", 1};
  case INT16:
    return {"int16", 2};
  case INT32:
    return {"int32", 4};
  case INT64:
    return {"int64", 8};
  case UINT8:
    return {"uint8", 1};
  case UINT16:
    return {"uint16", 2};
  case UINT32:
    return {"uint32", 4};
  case UINT64:
    return {"uint64", 8};
  case FLOAT32:
    return {"float32", 4};
  case FLOAT64:
    return {"float64", 8};
  default:
    return {"unsupported", 0};
  }
}

} // namespace stagecut::format
