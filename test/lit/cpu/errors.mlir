// RUN: not stagecut-opt %s --assign-placement --split-stages --lower-to-calls 2>&1 | FileCheck %s --check-prefix=UNFUSED
// RUN: not stagecut-opt %s --assign-placement --fuse --split-stages --lower-to-calls=target=z80 2>&1 | FileCheck %s --check-prefix=TARGET
// RUN: not stagecut-opt %s --assign-placement --fuse --split-stages --lower-to-calls --generate-kernels 2>&1 | FileCheck %s --check-prefix=UNPLANNED
// RUN: not stagecut-opt %s --assign-placement --fuse --split-stages --lower-to-calls=target=neon --plan-memory --generate-kernels=target=avx512 2>&1 | FileCheck %s --check-prefix=MIXED

// UNFUSED: 'graph.matmul' op is not a fusion or a view; run --fuse
// TARGET: cannot generate code for the target 'z80'; the targets are host, avx512, avx2, sse4, neon
// UNPLANNED: has no place; run --plan-memory first
// MIXED: has a tile for another target

!t = !graph.tensor<f32[4, 4]>
func.func @main(%x: !t) -> !t {
  %w = graph.weight "w" from "w.bin" at 0 : !t
  %0 = graph.matmul %x, %w : (!t, !t) -> !t
  return %0 : !t
}
