// DEFINE: %{optimize} = true
// DEFINE: %{target} = avx2
// DEFINE: %{generate} = stagecut-opt %s --pass-pipeline='builtin.module(func.func(assign-placement,fuse),split-stages,program.device(lower-to-calls{target=%{target} optimize=%{optimize}},plan-memory,insert-barriers,generate-kernels{target=%{target}}))'
// RUN: %{generate} | FileCheck %s -DLANES=8
// REDEFINE: %{target} = avx512
// RUN: %{generate} | FileCheck %s -DLANES=16
// REDEFINE: %{target} = skylake
// RUN: %{generate} | FileCheck %s -DLANES=8
// REDEFINE: %{target} = x86-64-v4
// RUN: %{generate} | FileCheck %s -DLANES=16
// REDEFINE: %{target} = neoverse-v1
// RUN: %{generate} | FileCheck %s -DLANES=4
// REDEFINE: %{target} = neon
// RUN: %{generate} | FileCheck %s -DLANES=4
// REDEFINE: %{optimize} = false
// RUN: %{generate} | FileCheck %s --check-prefix=PLAIN

!x = !graph.tensor<f32[96, 256]>
!w = !graph.tensor<f32[256, 256]>

// CHECK-NOT: tanhf
// CHECK: llvm.func internal @matmul_0
// CHECK: llvm.intr.fmuladd({{.*}}) -> vector<[[LANES]]xf32>
// CHECK: llvm.func @stagecut_stage0(%{{.*}}: !llvm.ptr, %{{.*}}: i64)
// CHECK: llvm.call @matmul_0

// PLAIN: llvm.func @tanhf
// PLAIN-NOT: vector<{{[2-9]|1[0-9]}}
func.func @main(%x: !x) -> !x {
  %w = graph.weight "w" from "w.bin" at 0 : !w
  %0 = graph.matmul %x, %w : (!x, !w) -> !x
  %1 = graph.map tanh %0 : (!x) -> !x
  return %1 : !x
}
