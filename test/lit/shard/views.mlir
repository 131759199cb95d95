// RUN: stagecut-opt --assign-placement="devices=2" --split-input-file %s | FileCheck %s

!t = !graph.tensor<f32[4, 4]>
!half = !graph.tensor<f32[2, 4]>
!wide = !graph.tensor<f32[8, 2, 4]>

// CHECK-LABEL: @crosses_where_smallest
// CHECK: graph.transpose {{.*}}<index = 0, stage = 0>
// CHECK: graph.slice {{.*}}<index = 0, stage = 0>
// CHECK: graph.broadcast {{.*}}<index = 1, stage = 1>
func.func @crosses_where_smallest(%x: !t) -> !wide {
  %0 = graph.softmax %x {placement = #graph.placement<index = 0, stage = 0>} : (!t) -> !t
  %1 = graph.transpose %0 [1, 0] : (!t) -> !t
  %2 = graph.slice %1 from <[0, 0]> by [1, 1] : (!t) -> !half
  %3 = graph.broadcast %2 : (!half) -> !wide
  %4 = graph.softmax %3 {placement = #graph.placement<index = 1, stage = 1>} : (!wide) -> !wide
  return %4 : !wide
}

// -----

!t = !graph.tensor<f32[4, 4]>
!half = !graph.tensor<f32[2, 4]>

// Together the slices are no smaller, and the whole takes one channel.
// CHECK-LABEL: @covering_slices
// CHECK-COUNT-2: graph.slice {{.*}}<index = 1, stage = 1>
func.func @covering_slices(%x: !t) -> !half {
  %0 = graph.softmax %x {placement = #graph.placement<index = 0, stage = 0>} : (!t) -> !t
  %1 = graph.slice %0 from <[0, 0]> by [1, 1] : (!t) -> !half
  %2 = graph.slice %0 from <[2, 0]> by [1, 1] : (!t) -> !half
  %3 = graph.map add %1, %2 {placement = #graph.placement<index = 1, stage = 1>} : (!half, !half) -> !half
  return %3 : !half
}

// -----

!t = !graph.tensor<f32[4, 4]>
!half = !graph.tensor<f32[2, 4]>

// CHECK-LABEL: @inputs_and_outputs
// CHECK: graph.slice {{.*}}<index = 1, stage = 4>
// CHECK: graph.transpose {{.*}}<index = 0, stage = 2>
func.func @inputs_and_outputs(%x: !t) -> (!half, !t) {
  %0 = graph.softmax %x {placement = #graph.placement<index = 0, stage = 2>} : (!t) -> !t
  %1 = graph.slice %x from <[0, 0]> by [1, 1] : (!t) -> !half
  %2 = graph.softmax %1 {placement = #graph.placement<index = 1, stage = 4>} : (!half) -> !half
  %3 = graph.transpose %0 [1, 0] : (!t) -> !t
  return %2, %3 : !half, !t
}

// -----

!t = !graph.tensor<f32[4, 4]>

// CHECK-LABEL: @pinned
// CHECK: graph.transpose {{.*}}<index = 0, stage = 0>
func.func @pinned(%x: !t) -> !t {
  %0 = graph.transpose %x [1, 0] {placement = #graph.placement<index = 0, stage = -1>} : (!t) -> !t
  %1 = graph.softmax %0 {placement = #graph.placement<index = 1, stage = -1>} : (!t) -> !t
  return %1 : !t
}

// -----

!t = !graph.tensor<f32[4, 4]>

// CHECK-LABEL: @only_a_view
// CHECK: graph.transpose {{.*}}<index = 0, stage = 0>
func.func @only_a_view(%x: !t) -> !t {
  %0 = graph.transpose %x [1, 0] : (!t) -> !t
  return %0 : !t
}

// -----

!t = !graph.tensor<f32[4, 4]>

// With its first reader, the view would have to be sent back.
// CHECK-LABEL: @read_on_two_devices
// CHECK: graph.transpose {{.*}}<index = 0, stage = 0>
func.func @read_on_two_devices(%x: !t) -> !t {
  %0 = graph.softmax %x {placement = #graph.placement<index = 0, stage = 0>} : (!t) -> !t
  %1 = graph.transpose %0 [1, 0] : (!t) -> !t
  %2 = graph.softmax %1 {placement = #graph.placement<index = 1, stage = 1>} : (!t) -> !t
  %3 = graph.matmul %1, %2 {placement = #graph.placement<index = 0, stage = 2>} : (!t, !t) -> !t
  return %3 : !t
}
