// RUN: rm -rf %t && mkdir %t && cd %t && echo short > w.bin
// RUN: not stagecut compile %s -o model.cut 2>&1 | FileCheck %s --check-prefix=SHORT
// RUN: not stagecut-opt %s --assign-placement --fuse --split-stages --link-artifact=output=model.cut 2>&1 | FileCheck %s --check-prefix=EARLY
// RUN: not stagecut-opt %s --link-artifact=output=model.cut 2>&1 | FileCheck %s --check-prefix=GRAPH
// RUN: ls -A | FileCheck %s --check-prefix=LEFT --implicit-check-not='{{.}}'

// SHORT: a weight needs bytes 2 to 18 of 'w.bin', which has 6
// EARLY: has no code; run --generate-kernels first
// GRAPH: expected exactly one 'program.function'
// LEFT: w.bin

!t = !graph.tensor<f32[4]>
func.func @main(%x: !t) -> !t {
  %w = graph.weight "w" from "w.bin" at 2 : !t
  %0 = graph.map add %x, %w : (!t, !t) -> !t
  return %0 : !t
}
