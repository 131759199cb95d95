// RUN: stagecut-opt --simplify %s | FileCheck %s

!t = !graph.tensor<f32[2, 8]>
!row = !graph.tensor<f32[1, 8]>
!flat = !graph.tensor<f32[16]>

// CHECK-LABEL: @cube
// CHECK: %[[SQUARE:.*]] = graph.map mul %arg0, %arg0 {placement = #graph.placement<index = 1, stage = 2>}
// CHECK: graph.map mul %[[SQUARE]], %arg0 {placement = #graph.placement<index = 1, stage = 2>}
func.func @cube(%x: !t) -> !t {
  %three = graph.constant dense<3.0> : tensor<f32> -> !t
  %0 = graph.map pow %x, %three {placement = #graph.placement<index = 1, stage = 2>} : (!t, !t) -> !t
  return %0 : !t
}

// One over x is not x.
// CHECK-LABEL: @ones
// CHECK: %[[INVERSE:.*]] = graph.map div
// CHECK: return %arg0, %[[INVERSE]]
func.func @ones(%x: !t) -> (!t, !t) {
  %one = graph.constant dense<1.0> : tensor<f32> -> !t
  %0 = graph.map mul %one, %x : (!t, !t) -> !t
  %1 = graph.map div %one, %x : (!t, !t) -> !t
  return %0, %1 : !t, !t
}

// CHECK-LABEL: @map_before_broadcast
// CHECK: graph.map exp %arg0
// CHECK-NEXT: graph.broadcast
func.func @map_before_broadcast(%x: !row) -> !t {
  %0 = graph.broadcast %x : (!row) -> !t
  %1 = graph.map exp %0 : (!t) -> !t
  return %1 : !t
}

// CHECK-LABEL: @equal_ops
// CHECK: %[[A:.*]] = graph.map exp %arg0 {origins = [#graph.origin<"a", "Exp", "">, #graph.origin<"b", "Exp", "">]}
// CHECK: %[[C:.*]] = graph.map exp %arg0 {placement
// CHECK: return %[[A]], %[[A]], %[[C]]
func.func @equal_ops(%x: !t) -> (!t, !t, !t) {
  %a = graph.map exp %x {origins = [#graph.origin<"a", "Exp", "">]} : (!t) -> !t
  %b = graph.map exp %x {origins = [#graph.origin<"b", "Exp", "">]} : (!t) -> !t
  %c = graph.map exp %x {placement = #graph.placement<index = 1>} : (!t) -> !t
  return %a, %b, %c : !t, !t, !t
}

// CHECK-LABEL: @constants_have_no_place
// CHECK-NOT: placement
// CHECK: return
func.func @constants_have_no_place() -> !t {
  %w = graph.weight "w" from "w.bin" at 0 : !t
  %0 = graph.map exp %w {placement = #graph.placement<index = 1>} : (!t) -> !t
  return %0 : !t
}

// CHECK-LABEL: @view_sinks
// CHECK: %[[ROWS:.*]] = graph.softmax
// CHECK: %[[OTHER:.*]] = graph.reshape %arg1
// CHECK: %[[SUM:.*]] = graph.map add %[[ROWS]], %[[OTHER]]
// CHECK: graph.reshape %[[SUM]]
func.func @view_sinks(%x: !t, %y: !flat) -> !flat {
  %0 = graph.softmax %x : (!t) -> !t
  %1 = graph.reshape %0 : (!t) -> !flat
  %2 = graph.map add %1, %y : (!flat, !flat) -> !flat
  return %2 : !flat
}

// Strides cannot flatten the broadcast, so sinking would cost a copy.
// CHECK-LABEL: @view_stays
// CHECK: graph.map add {{.*}} -> !graph.tensor<f32[2, 8]>
// CHECK-NEXT: return
func.func @view_stays(%x: !flat, %y: !row) -> !t {
  %0 = graph.softmax %x : (!flat) -> !flat
  %1 = graph.reshape %0 : (!flat) -> !t
  %2 = graph.broadcast %y : (!row) -> !t
  %3 = graph.map add %1, %2 : (!t, !t) -> !t
  return %3 : !t
}

!heads = !graph.tensor<f32[2, 3, 4, 5]>
!joined = !graph.tensor<f32[6, 4, 5]>
!swapped = !graph.tensor<f32[6, 5, 4]>
!keys = !graph.tensor<f32[2, 3, 5, 4]>

// CHECK-LABEL: @swap_without_joining
// CHECK-NEXT: graph.transpose %arg0 [0, 1, 3, 2]
// CHECK-NEXT: return
func.func @swap_without_joining(%x: !heads) -> !keys {
  %0 = graph.reshape %x : (!heads) -> !joined
  %1 = graph.transpose %0 [0, 2, 1] : (!joined) -> !swapped
  %2 = graph.reshape %1 : (!swapped) -> !keys
  return %2 : !keys
}
