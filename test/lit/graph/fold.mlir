// RUN: stagecut-opt --simplify %s | FileCheck %s

!t = !graph.tensor<f32[2, 3, 4]>
!flat = !graph.tensor<f32[24]>
!rows = !graph.tensor<f32[6, 4]>
!turned = !graph.tensor<f32[3, 4, 2]>
!swapped = !graph.tensor<f32[4, 3, 2]>
!two = !graph.tensor<f32[2, 2, 3, 4]>
!ten = !graph.tensor<f32[5, 2, 2, 3, 4]>

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0
func.func @identities(%x: !t) -> !t {
  %0 = graph.reshape %x : (!t) -> !t
  %1 = graph.broadcast %0 : (!t) -> !t
  %2 = graph.transpose %1 [0, 1, 2] : (!t) -> !t
  %3 = graph.slice %2 from <[0, 0, 0]> by [1, 1, 1] : (!t) -> !t
  return %3 : !t
}

// CHECK-LABEL: @reversal_stays
// CHECK-NEXT: graph.slice
func.func @reversal_stays(%x: !flat) -> !flat {
  %0 = graph.slice %x from <[23]> by [-1] : (!flat) -> !flat
  return %0 : !flat
}

// CHECK-LABEL: @reshapes
// CHECK-NEXT: graph.reshape %arg0 {placement = #graph.placement<index = 1, stage = 1>}
// CHECK-NEXT: return
func.func @reshapes(%x: !t) -> !rows {
  %0 = graph.reshape %x {placement = #graph.placement<index = 0, stage = 0>} : (!t) -> !flat
  %1 = graph.reshape %0 {placement = #graph.placement<index = 1, stage = 1>} : (!flat) -> !rows
  return %1 : !rows
}

// CHECK-LABEL: @there_and_back
// CHECK-NEXT: return %arg0
func.func @there_and_back(%x: !t) -> !t {
  %0 = graph.reshape %x : (!t) -> !flat
  %1 = graph.reshape %0 : (!flat) -> !t
  %2 = graph.transpose %1 [1, 2, 0] : (!t) -> !turned
  %3 = graph.transpose %2 [2, 0, 1] : (!turned) -> !t
  return %3 : !t
}

// These two do not commute.
// CHECK-LABEL: @transposes
// CHECK-NEXT: graph.transpose %arg0 [2, 1, 0]
// CHECK-NEXT: return
func.func @transposes(%x: !t) -> !swapped {
  %0 = graph.transpose %x [1, 2, 0] : (!t) -> !turned
  %1 = graph.transpose %0 [1, 0, 2] : (!turned) -> !swapped
  return %1 : !swapped
}

// CHECK-LABEL: @broadcasts
// CHECK-NEXT: graph.broadcast %arg0 {{.*}}f32[5, 2, 2, 3, 4]
// CHECK-NEXT: return
func.func @broadcasts(%x: !t) -> !ten {
  %0 = graph.broadcast %x : (!t) -> !two
  %1 = graph.broadcast %0 : (!two) -> !ten
  return %1 : !ten
}
