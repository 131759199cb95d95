// RUN: stagecut-opt --fuse --split-input-file %s | FileCheck %s
// RUN: stagecut-opt --fuse="merge=false" --split-input-file %s | FileCheck %s --check-prefix=ALONE

!t = !graph.tensor<f32[4, 4]>

// CHECK-LABEL: @epilogue
// CHECK: graph.fusion(%arg0, %arg0)
// CHECK: graph.matmul
// CHECK-NEXT: graph.constant
// CHECK-NEXT: graph.map max
// CHECK-NOT: graph.fusion
// ALONE-LABEL: @epilogue
// ALONE-COUNT-2: graph.fusion
func.func @epilogue(%x: !t) -> !t {
  %zero = graph.constant dense<0.0> : tensor<f32> -> !t
  %0 = graph.matmul %x, %x : (!t, !t) -> !t
  %1 = graph.map max %0, %zero : (!t, !t) -> !t
  return %1 : !t
}

// -----

!t = !graph.tensor<f32[4, "n{1..8}"]>

// CHECK-LABEL: @second_consumer
// CHECK: %[[F:.*]]:2 = graph.fusion
// CHECK: return %[[F]]#0, %[[F]]#1
func.func @second_consumer(%x: !t) -> (!t, !t) {
  %0 = graph.softmax %x : (!t) -> !t
  %1 = graph.map neg %0 : (!t) -> !t
  return %0, %1 : !t, !t
}

// -----

!t = !graph.tensor<f32[4]>

// The add cannot join the exp, since the softmax lies between them.
// CHECK-LABEL: @no_cycle
// CHECK: graph.map exp
// CHECK-NEXT: graph.yield
// CHECK: graph.softmax
// CHECK-NEXT: graph.map add
func.func @no_cycle(%x: !t) -> !t {
  %0 = graph.map exp %x : (!t) -> !t
  %1 = graph.softmax %0 : (!t) -> !t
  %2 = graph.map add %0, %1 : (!t, !t) -> !t
  return %2 : !t
}

// -----

!t = !graph.tensor<f32[4]>

// CHECK-LABEL: @across_stages
// CHECK: graph.fusion{{.*}}<index = 0, stage = 0>
// CHECK: graph.fusion{{.*}}<index = 0, stage = 1>
func.func @across_stages(%x: !t) -> !t {
  %0 = graph.map exp %x {placement = #graph.placement<index = 0, stage = 0>} : (!t) -> !t
  %1 = graph.map neg %0 {placement = #graph.placement<index = 0, stage = 1>} : (!t) -> !t
  return %1 : !t
}
