// RUN: stagecut-opt --simplify %s | FileCheck %s

!t = !graph.tensor<f32[3, 4, 4]>
!b = !graph.tensor<i1[3, 4, 4]>

// CHECK-LABEL: @as_pytorch_exports_it
// CHECK-NEXT: graph.attention %arg0, %arg1, %arg2, %arg3 {placement = #graph.placement<index = 1, stage = -1>, scale = 2.5{{0*}}e-01 : f64, zero_nan}
// CHECK-NEXT: return
func.func @as_pytorch_exports_it(%q: !t, %k: !t, %v: !t, %mask: !t) -> !t {
  %half = graph.constant dense<0.5> : tensor<f32> -> !t
  %zero = graph.constant dense<0.0> : tensor<f32> -> !t
  %0 = graph.map mul %q, %half : (!t, !t) -> !t
  %1 = graph.map mul %k, %half : (!t, !t) -> !t
  %2 = graph.matmul %0, %1 : (!t, !t) -> !t
  %3 = graph.map add %mask, %2 : (!t, !t) -> !t
  %p = graph.softmax %3 {placement = #graph.placement<index = 1>} : (!t) -> !t
  %4 = graph.map ne %p, %p : (!t, !t) -> !b
  %5 = graph.map select %4, %zero, %p : (!b, !t, !t) -> !t
  %6 = graph.matmul %5, %v : (!t, !t) -> !t
  return %6 : !t
}

// CHECK-LABEL: @weights_are_an_output
// CHECK-NOT: graph.attention
func.func @weights_are_an_output(%q: !t, %k: !t, %v: !t) -> (!t, !t) {
  %0 = graph.matmul %q, %k : (!t, !t) -> !t
  %1 = graph.softmax %0 : (!t) -> !t
  %2 = graph.matmul %1, %v : (!t, !t) -> !t
  return %1, %2 : !t, !t
}

// CHECK-LABEL: @placed_apart
// CHECK-NOT: graph.attention
func.func @placed_apart(%q: !t, %k: !t, %v: !t) -> !t {
  %0 = graph.matmul %q, %k {placement = #graph.placement<index = 0>} : (!t, !t) -> !t
  %1 = graph.softmax %0 : (!t) -> !t
  %2 = graph.matmul %1, %v {placement = #graph.placement<index = 1>} : (!t, !t) -> !t
  return %2 : !t
}
