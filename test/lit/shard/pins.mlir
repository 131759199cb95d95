// RUN: stagecut-opt --assign-placement="devices=2 target=avx2" --split-input-file --verify-diagnostics %s -o %t
// RUN: FileCheck %s < %t
// A complete placement is only validated.
// RUN: stagecut-opt --assign-placement="devices=2 target=avx2" --split-input-file %t | FileCheck %s

!t = !graph.tensor<f32[256, 256]>

// CHECK-LABEL: @complete_with_gaps
// CHECK: <index = 1, stage = 2>
// CHECK: <index = 0, stage = 7>
// CHECK: <index = 1, stage = 2147483647>
func.func @complete_with_gaps(%x: !t) -> !t {
  %0 = graph.matmul %x, %x {placement = #graph.placement<index = 1, stage = 2>} : (!t, !t) -> !t
  %1 = graph.matmul %0, %0 {placement = #graph.placement<index = 0, stage = 7>} : (!t, !t) -> !t
  %2 = graph.matmul %1, %1 {placement = #graph.placement<index = 1, stage = 2147483647>} : (!t, !t) -> !t
  return %2 : !t
}

// -----

!t = !graph.tensor<f32[256, 256]>

// CHECK-LABEL: @stages_follow_the_data
// CHECK: <index = 0, stage = 0>
// CHECK: <index = 1, stage = 1>
// CHECK: <index = 0, stage = 2>
func.func @stages_follow_the_data(%x: !t) -> !t {
  %0 = graph.matmul %x, %x {placement = #graph.placement<index = 0, stage = -1>} : (!t, !t) -> !t
  %1 = graph.matmul %0, %0 {placement = #graph.placement<index = 1, stage = -1>} : (!t, !t) -> !t
  %2 = graph.matmul %1, %1 {placement = #graph.placement<index = 0, stage = -1>} : (!t, !t) -> !t
  return %2 : !t
}

// -----

!t = !graph.tensor<f32[256, 256]>

// CHECK-LABEL: @stages_go_to_devices
// CHECK: <index = 0, stage = 0>
// CHECK: <index = 0, stage = 1>
// CHECK: <index = 1, stage = 2>
// CHECK: <index = 1, stage = 3>
func.func @stages_go_to_devices(%x: !t) -> !t {
  %0 = graph.matmul %x, %x {placement = #graph.placement<index = -1, stage = 0>} : (!t, !t) -> !t
  %1 = graph.matmul %0, %0 {placement = #graph.placement<index = -1, stage = 1>} : (!t, !t) -> !t
  %2 = graph.matmul %1, %1 {placement = #graph.placement<index = -1, stage = 2>} : (!t, !t) -> !t
  %3 = graph.matmul %2, %2 {placement = #graph.placement<index = -1, stage = 3>} : (!t, !t) -> !t
  return %3 : !t
}

// -----

!t = !graph.tensor<f32[256, 256]>

// CHECK-LABEL: @unequal_stages_go_to_devices
// CHECK: <index = 0, stage = 0>
// CHECK: <index = 1, stage = 5>
// CHECK: <index = 1, stage = 5>
// CHECK: <index = 0, stage = 9>
func.func @unequal_stages_go_to_devices(%x: !t) -> !t {
  %0 = graph.matmul %x, %x {placement = #graph.placement<index = -1, stage = 0>} : (!t, !t) -> !t
  %1 = graph.matmul %0, %0 {placement = #graph.placement<index = -1, stage = 5>} : (!t, !t) -> !t
  %2 = graph.matmul %1, %1 {placement = #graph.placement<index = -1, stage = 5>} : (!t, !t) -> !t
  %3 = graph.matmul %2, %2 {placement = #graph.placement<index = -1, stage = 9>} : (!t, !t) -> !t
  return %3 : !t
}

// -----

!t = !graph.tensor<f32[256, 256]>

// CHECK-LABEL: @a_stage_shares_its_device
// CHECK: <index = 1, stage = 0>
// CHECK: <index = 1, stage = 0>
// CHECK: <index = 0, stage = 1>
// CHECK: <index = 0, stage = 1>
func.func @a_stage_shares_its_device(%x: !t) -> !t {
  %0 = graph.matmul %x, %x {placement = #graph.placement<index = 1, stage = 0>} : (!t, !t) -> !t
  %1 = graph.matmul %0, %0 {placement = #graph.placement<index = -1, stage = 0>} : (!t, !t) -> !t
  %2 = graph.matmul %1, %1 : (!t, !t) -> !t
  %3 = graph.matmul %2, %2 : (!t, !t) -> !t
  return %3 : !t
}

// -----

!t = !graph.tensor<f32[256, 256]>

// CHECK-LABEL: @partly_pinned
// CHECK: <index = 0, stage = 0>
// CHECK: <index = 0, stage = 0>
// CHECK: <index = 1, stage = 3>
// CHECK: <index = 1, stage = 3>
func.func @partly_pinned(%x: !t) -> !t {
  %0 = graph.matmul %x, %x : (!t, !t) -> !t
  %1 = graph.matmul %0, %0 : (!t, !t) -> !t
  %2 = graph.matmul %1, %1 : (!t, !t) -> !t
  %3 = graph.matmul %2, %2 {placement = #graph.placement<index = 1, stage = 3>} : (!t, !t) -> !t
  return %3 : !t
}

// -----

!t = !graph.tensor<f32[256, 256]>

// CHECK-LABEL: @last_on_the_first_device
// CHECK: <index = 1, stage = 0>
// CHECK: <index = 1, stage = 0>
// CHECK: <index = 0, stage = 1>
// CHECK: <index = 0, stage = 1>
func.func @last_on_the_first_device(%x: !t) -> !t {
  %0 = graph.matmul %x, %x : (!t, !t) -> !t
  %1 = graph.matmul %0, %0 : (!t, !t) -> !t
  %2 = graph.matmul %1, %1 : (!t, !t) -> !t
  %3 = graph.matmul %2, %2 {placement = #graph.placement<index = 0, stage = -1>} : (!t, !t) -> !t
  return %3 : !t
}

// -----

!t = !graph.tensor<f32[256, 256]>

// As with tied embeddings.
// CHECK-LABEL: @both_ends_on_one_device
// CHECK: <index = 0, stage = 0>
// CHECK: <index = 1, stage = 1>
// CHECK: <index = 1, stage = 1>
// CHECK: <index = 0, stage = 2>
func.func @both_ends_on_one_device(%x: !t) -> !t {
  %0 = graph.matmul %x, %x {placement = #graph.placement<index = 0, stage = -1>} : (!t, !t) -> !t
  %1 = graph.matmul %0, %0 : (!t, !t) -> !t
  %2 = graph.matmul %1, %1 : (!t, !t) -> !t
  %3 = graph.matmul %2, %2 {placement = #graph.placement<index = 0, stage = -1>} : (!t, !t) -> !t
  return %3 : !t
}

// -----

!t = !graph.tensor<f32[256, 256]>

// CHECK-LABEL: @returns_to_a_device
// CHECK: <index = 0, stage = 0>
// CHECK: <index = 1, stage = 1>
// CHECK: <index = 1, stage = 1>
// CHECK: <index = 1, stage = 1>
// CHECK: <index = 1, stage = 1>
// CHECK: <index = 0, stage = 2>
// CHECK: <index = 0, stage = 2>
// CHECK: <index = 0, stage = 2>
func.func @returns_to_a_device(%x: !t) -> !t {
  %0 = graph.matmul %x, %x {placement = #graph.placement<index = 0, stage = -1>} : (!t, !t) -> !t
  %1 = graph.matmul %0, %0 {placement = #graph.placement<index = 1, stage = -1>} : (!t, !t) -> !t
  %2 = graph.matmul %1, %1 : (!t, !t) -> !t
  %3 = graph.matmul %2, %2 : (!t, !t) -> !t
  %4 = graph.matmul %3, %3 {placement = #graph.placement<index = 1, stage = -1>} : (!t, !t) -> !t
  %5 = graph.matmul %4, %4 : (!t, !t) -> !t
  %6 = graph.matmul %5, %5 : (!t, !t) -> !t
  %7 = graph.matmul %6, %6 : (!t, !t) -> !t
  return %7 : !t
}

// -----

!t = !graph.tensor<f32[256, 256]>

// CHECK-LABEL: @no_number_for_a_second_device
// CHECK: <index = 0, stage = 0>
// CHECK: <index = 0, stage = 0>
// CHECK: <index = 0, stage = 1>
// expected-warning @below {{device 1 has nothing to do: the given placements leave no work or no stage number}}
func.func @no_number_for_a_second_device(%x: !t) -> !t {
  %0 = graph.matmul %x, %x {placement = #graph.placement<index = 0, stage = 0>} : (!t, !t) -> !t
  %1 = graph.matmul %0, %0 : (!t, !t) -> !t
  %2 = graph.matmul %1, %1 {placement = #graph.placement<index = 0, stage = 1>} : (!t, !t) -> !t
  return %2 : !t
}

// -----

!t = !graph.tensor<f32[256, 256]>

// CHECK-LABEL: @one_number_free
// CHECK: <index = 0, stage = 0>
// CHECK: <index = 1, stage = 1>
// CHECK: <index = 0, stage = 2>
func.func @one_number_free(%x: !t) -> !t {
  %0 = graph.matmul %x, %x {placement = #graph.placement<index = 0, stage = 0>} : (!t, !t) -> !t
  %1 = graph.matmul %0, %0 {placement = #graph.placement<index = 1, stage = -1>} : (!t, !t) -> !t
  %2 = graph.matmul %1, %1 {placement = #graph.placement<index = 0, stage = 2>} : (!t, !t) -> !t
  return %2 : !t
}

// -----

!t = !graph.tensor<f32[4]>

// Starting on device 0 would take three stages.
// CHECK-LABEL: @fewest_stages
// CHECK: <index = 0, stage = 1>
// CHECK: <index = 1, stage = 0>
// CHECK: <index = 0, stage = 1>
func.func @fewest_stages(%x: !t) -> (!t, !t) {
  %0 = graph.softmax %x {placement = #graph.placement<index = 0, stage = -1>} : (!t) -> !t
  %1 = graph.softmax %x {placement = #graph.placement<index = 1, stage = -1>} : (!t) -> !t
  %2 = graph.softmax %1 {placement = #graph.placement<index = 0, stage = -1>} : (!t) -> !t
  return %0, %2 : !t, !t
}

// -----

!t = !graph.tensor<f32[4]>

// The exp and the add could fuse, but their neighbours hold them apart.
// CHECK-LABEL: @pins_divide_a_group
// CHECK: graph.map exp {{.*}}<index = 0, stage = 0>
// CHECK: graph.map add {{.*}}<index = 1, stage = 1>
func.func @pins_divide_a_group(%x: !t) -> (!t, !t) {
  %late = graph.softmax %x {placement = #graph.placement<index = 1, stage = 1>} : (!t) -> !t
  %0 = graph.map exp %x : (!t) -> !t
  %1 = graph.map add %0, %late : (!t, !t) -> !t
  %early = graph.softmax %0 {placement = #graph.placement<index = 0, stage = 0>} : (!t) -> !t
  return %1, %early : !t, !t
}
