// RUN: stagecut-opt --simplify %s | FileCheck %s

!t = !graph.tensor<f32[2, 8]>
!r = !graph.tensor<f32[2, 1]>

// The difference has a second reader, so it stays.
// CHECK-LABEL: @layer_norm
// CHECK: %[[D:.*]] = graph.map sub
// CHECK: %[[Y:.*]] = graph.normalize center %arg0 epsilon 2.5{{0*}}e-01
// CHECK: return %[[Y]], %[[D]]
func.func @layer_norm(%x: !t) -> (!t, !t) {
  %n = graph.constant dense<8.0> : tensor<f32> -> !r
  %e = graph.constant dense<0.25> : tensor<f32> -> !r
  %0 = graph.reduce sum %x [1] : (!t) -> !r
  %1 = graph.map div %0, %n : (!r, !r) -> !r
  %2 = graph.broadcast %1 : (!r) -> !t
  %d = graph.map sub %x, %2 : (!t, !t) -> !t
  %3 = graph.map mul %d, %d : (!t, !t) -> !t
  %4 = graph.reduce sum %3 [1] : (!t) -> !r
  %5 = graph.map div %4, %n : (!r, !r) -> !r
  %6 = graph.map add %5, %e : (!r, !r) -> !r
  %7 = graph.map sqrt %6 : (!r) -> !r
  %8 = graph.broadcast %7 : (!r) -> !t
  %y = graph.map div %d, %8 : (!t, !t) -> !t
  return %y, %d : !t, !t
}

// CHECK-LABEL: @rms_norm
// CHECK-NEXT: graph.normalize %arg0 epsilon
func.func @rms_norm(%x: !t) -> !t {
  %n = graph.constant dense<8.0> : tensor<f32> -> !r
  %one = graph.constant dense<1.0> : tensor<f32> -> !r
  %0 = graph.map mul %x, %x : (!t, !t) -> !t
  %1 = graph.reduce sum %0 [1] : (!t) -> !r
  %2 = graph.map div %1, %n : (!r, !r) -> !r
  %3 = graph.map add %one, %2 : (!r, !r) -> !r
  %4 = graph.map sqrt %3 : (!r) -> !r
  %5 = graph.map div %one, %4 : (!r, !r) -> !r
  %6 = graph.broadcast %5 : (!r) -> !t
  %y = graph.map mul %6, %x : (!t, !t) -> !t
  return %y : !t
}

// CHECK-LABEL: @unbiased_is_no_mean
// CHECK-NOT: graph.normalize
// CHECK: return
func.func @unbiased_is_no_mean(%x: !t) -> !t {
  %n = graph.constant dense<7.0> : tensor<f32> -> !r
  %0 = graph.map mul %x, %x : (!t, !t) -> !t
  %1 = graph.reduce sum %0 [1] : (!t) -> !r
  %2 = graph.map div %1, %n : (!r, !r) -> !r
  %3 = graph.map add %2, %n : (!r, !r) -> !r
  %4 = graph.map sqrt %3 : (!r) -> !r
  %5 = graph.broadcast %4 : (!r) -> !t
  %y = graph.map div %x, %5 : (!t, !t) -> !t
  return %y : !t
}
