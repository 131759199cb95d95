// RUN: stagecut-opt --split-input-file %s --pass-pipeline='builtin.module(func.func(assign-placement,fuse),split-stages,program.device(lower-to-calls{target=avx2}))' | FileCheck %s

!t = !graph.tensor<f32["n{1..8}", 6]>
!half = !graph.tensor<f32["n{1..8}", 3]>

// CHECK-LABEL: @slice_is_an_offset
// CHECK: program.kernel @map_0 vector attributes {strides = [#graph.dims<[6, 2]>, #graph.dims<[3, 1]>]}
// CHECK: program.call serial @map_0({{.*}}) offsets <[4, 0]>
// CHECK-NEXT: program.send
func.func @slice_is_an_offset(%x: !t) -> !half {
  %0 = graph.slice %x from <[0, 1]> by [1, 2] : (!t) -> !half
  %1 = graph.map neg %0 : (!half) -> !half
  return %1 : !half
}

// -----

!heads = !graph.tensor<f32[2, 3, 4]>
!swapped = !graph.tensor<f32[3, 2, 4]>
!joined = !graph.tensor<f32[3, 8]>

// CHECK-LABEL: @result_is_written_as_it_will_be_read
// CHECK: program.kernel @softmax_0 {{.*}}#graph.dims<[4, 8, 1]>]
// CHECK-NOT: @copy
func.func @result_is_written_as_it_will_be_read(%x: !heads) -> !joined {
  %0 = graph.softmax %x : (!heads) -> !heads
  %1 = graph.transpose %0 [1, 0, 2] : (!heads) -> !swapped
  %2 = graph.reshape %1 : (!swapped) -> !joined
  return %2 : !joined
}

// -----

!heads = !graph.tensor<f32[2, 3, 4]>
!swapped = !graph.tensor<f32[3, 2, 4]>
!joined = !graph.tensor<f32[3, 8]>

// CHECK-LABEL: @reshape_needs_a_copy
// CHECK: program.call serial @copy_0
// CHECK: program.call serial @softmax_1
func.func @reshape_needs_a_copy(%x: !heads) -> !joined {
  %0 = graph.transpose %x [1, 0, 2] : (!heads) -> !swapped
  %1 = graph.reshape %0 : (!swapped) -> !joined
  %2 = graph.softmax %1 : (!joined) -> !joined
  return %2 : !joined
}

// -----

!t = !graph.tensor<f32[2, 4]>

// CHECK-LABEL: @equal_kernels_are_shared
// CHECK-COUNT-1: program.kernel
// CHECK-NOT: program.kernel
// CHECK-COUNT-2: program.call serial @softmax_0
func.func @equal_kernels_are_shared(%x: !t) -> !t {
  %0 = graph.softmax %x : (!t) -> !t
  %1 = graph.softmax %0 : (!t) -> !t
  return %1 : !t
}

// -----

!t = !graph.tensor<f32[2, 4]>

// CHECK-LABEL: @only_what_is_read_is_stored
// CHECK: program.weight f32 [8] {{.*}}offset = 148
func.func @only_what_is_read_is_stored(%x: !t) -> !t {
  %w = graph.weight "w" from "w.bin" at 100 : !graph.tensor<f32[512, 4]>
  %0 = graph.slice %w from <[3, 0]> by [1, 1] : (!graph.tensor<f32[512, 4]>) -> !t
  %1 = graph.map add %x, %0 : (!t, !t) -> !t
  return %1 : !t
}
