#ifndef STAGECUT_DIALECTS_PROGRAM_ENUMS_TD
#define STAGECUT_DIALECTS_PROGRAM_ENUMS_TD

include "mlir/IR/EnumAttr.td"

def Program_Algorithm : I32EnumAttr<"Algorithm", "way to compute a kernel", [
  // Plain loops, with the C library's functions.
  I32EnumAttrCase<"Scalar", 0, "scalar">,
  // The same loops, a vector at a time.
  I32EnumAttrCase<"Vector", 1, "vector">,
  // Register tiles. The kernel packs the right operand itself.
  I32EnumAttrCase<"Tiled", 2, "tiled">,
  // Register tiles, on a right operand that is a packed weight.
  I32EnumAttrCase<"Packed", 3, "packed">,
  // The same, on a filter that is transformed as well.
  I32EnumAttrCase<"Winograd", 4, "winograd">,
]> {
  let cppNamespace = "::stagecut::program";
}

#endif // STAGECUT_DIALECTS_PROGRAM_ENUMS_TD
