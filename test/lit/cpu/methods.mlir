// DEFINE: %{options} = target=avx2
// DEFINE: %{lower} = stagecut-opt --split-input-file %s --pass-pipeline='builtin.module(func.func(assign-placement,fuse),split-stages,program.device(lower-to-calls{%{options}}))'
// RUN: %{lower} | FileCheck %s --check-prefixes=CHECK,AVX2
// REDEFINE: %{options} = target=avx512
// RUN: %{lower} | FileCheck %s --check-prefixes=CHECK,AVX512
// REDEFINE: %{options} = optimize=false
// RUN: %{lower} | FileCheck %s --check-prefix=PLAIN

// PLAIN-NOT: {{packed|tiled|winograd|panel}}
// PLAIN: program.kernel @matmul_0 scalar
// PLAIN-NOT: {{packed|tiled|winograd|panel}}

!x = !graph.tensor<f32[96, 256]>
!w = !graph.tensor<f32[256, 256]>

// The transpose is a part of the weight's recipe.
// CHECK-LABEL: @transposed_weight
// CHECK: program.kernel @matmul_0 packed
// AVX2-SAME: tile_columns = 16 : i64, tile_rows = 6
// AVX512-SAME: tile_columns = {{32|64}}
// CHECK: program.weight f32 [256, 256] {{.*}}strides = array<i64: 1, 256>
func.func @transposed_weight(%x: !x) -> !x {
  %w = graph.weight "w" from "w.bin" at 0 : !w
  %0 = graph.transpose %w [1, 0] : (!w) -> !w
  %1 = graph.matmul %x, %0 : (!x, !w) -> !x
  return %1 : !x
}

// -----

!x = !graph.tensor<f32[96, 256]>
!w = !graph.tensor<f32[256, 256]>

// CHECK-LABEL: @two_inputs
// CHECK: program.kernel @matmul_0 tiled
func.func @two_inputs(%x: !x, %w: !w) -> !x {
  %0 = graph.matmul %x, %w : (!x, !w) -> !x
  return %0 : !x
}

// -----

!x = !graph.tensor<f32[1, 64, 32, 32]>
!y = !graph.tensor<f32[1, 64, 16, 16]>
!w = !graph.tensor<f32[64, 64, 3, 3]>
#one = #graph.dims<[1, 1]>

// Winograd's algorithm pads by itself. The strided convolution gets a border.
// CHECK-LABEL: @convolutions
// CHECK: program.weight f32 [3, 3, 64, 64] {{.*}}winograd = 4
// CHECK: program.call @winograd_
// CHECK: program.call @pad_
// CHECK: program.call @conv_
func.func @convolutions(%x: !x) -> !y {
  %w = graph.weight "w" from "w.bin" at 0 : !w
  %0 = graph.conv %x, %w {groups = 1 : i64, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = #one, high = #one} : (!x, !w) -> !x
  %1 = graph.conv %0, %w {groups = 1 : i64, strides = array<i64: 2, 2>, dilations = array<i64: 1, 1>, low = #one, high = #one} : (!x, !w) -> !y
  return %1 : !y
}
