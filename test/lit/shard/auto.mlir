// RUN: stagecut-opt --assign-placement="devices=2 target=avx2" --split-input-file --verify-diagnostics %s | FileCheck %s

!t = !graph.tensor<f32[256, 256]>

// CHECK-LABEL: @balances_time_not_ops
// CHECK-SAME: graph.lower_bound_seconds
// CHECK: graph.matmul {{.*}}<index = 0, stage = 0>
// CHECK-COUNT-3: graph.softmax {{.*}}<index = 1, stage = 1>
func.func @balances_time_not_ops(%x: !t) -> !t {
  %0 = graph.matmul %x, %x : (!t, !t) -> !t
  %1 = graph.softmax %0 : (!t) -> !t
  %2 = graph.softmax %1 : (!t) -> !t
  %3 = graph.softmax %2 : (!t) -> !t
  return %3 : !t
}

// -----

!t = !graph.tensor<f32[2]>

// One device would be quicker, but two were asked for.
// CHECK-LABEL: @tiny
// CHECK: graph.softmax {{.*}}<index = 0, stage = 0>
// CHECK: graph.softmax {{.*}}<index = 1, stage = 1>
func.func @tiny(%x: !t) -> !t {
  %0 = graph.softmax %x : (!t) -> !t
  %1 = graph.softmax %0 : (!t) -> !t
  return %1 : !t
}

// -----

!t = !graph.tensor<f32[256, 256]>

// CHECK-LABEL: @keeps_an_epilogue
// CHECK: graph.matmul {{.*}}<index = 0, stage = 0>
// CHECK: graph.map sin {{.*}}<index = 0, stage = 0>
// CHECK: graph.cumsum {{.*}}<index = 1, stage = 1>
func.func @keeps_an_epilogue(%x: !t) -> !t {
  %0 = graph.matmul %x, %x : (!t, !t) -> !t
  %1 = graph.map sin %0 : (!t) -> !t
  %2 = graph.cumsum %1 : (!t) -> !t
  return %2 : !t
}

// -----

!t = !graph.tensor<f32[256, 256]>

// Cutting the order as written would send two values instead of one.
// CHECK-LABEL: @separates_interleaved_branches
// CHECK: graph.matmul {{.*}}<index = [[A:.]],
// CHECK: graph.matmul {{.*}}<index = [[B:.]],
// CHECK: graph.matmul {{.*}}<index = [[A]],
// CHECK: graph.matmul {{.*}}<index = [[B]],
func.func @separates_interleaved_branches(%x: !t, %y: !t) -> (!t, !t) {
  %a0 = graph.matmul %x, %x : (!t, !t) -> !t
  %b0 = graph.matmul %y, %y : (!t, !t) -> !t
  %a1 = graph.matmul %a0, %a0 : (!t, !t) -> !t
  %b1 = graph.matmul %b0, %b0 : (!t, !t) -> !t
  return %a1, %b1 : !t, !t
}

// -----

!t = !graph.tensor<f32[4, 4]>

// CHECK-LABEL: @constants_are_not_placed
// CHECK: graph.transpose %{{.*}} [1, 0] :
// CHECK: graph.matmul {{.*}}<index = 0, stage = 0>
// CHECK: graph.matmul {{.*}}<index = 1, stage = 1>
func.func @constants_are_not_placed(%x: !t) -> !t {
  %w = graph.weight "w" from "w.bin" at 0 : !t
  %wt = graph.transpose %w [1, 0] {placement = #graph.placement<index = 7, stage = 9>} : (!t) -> !t
  %0 = graph.matmul %x, %wt : (!t, !t) -> !t
  %1 = graph.matmul %0, %wt : (!t, !t) -> !t
  return %1 : !t
}

// -----

!t = !graph.tensor<f32[4]>

// CHECK-LABEL: @one_kernel
// CHECK-COUNT-2: <index = 0, stage = 0>
// expected-warning @below {{device 1 has nothing to do: the model has 1 kernel to share out}}
func.func @one_kernel(%x: !t) -> !t {
  %0 = graph.softmax %x : (!t) -> !t
  %1 = graph.map neg %0 : (!t) -> !t
  return %1 : !t
}

// -----

!t = !graph.tensor<f32[4]>

// CHECK-LABEL: @already_fused
// CHECK: graph.fusion{{.*}}<index = 0, stage = 0>
// CHECK-NOT: placement
// CHECK: graph.fusion{{.*}}<index = 1, stage = 1>
func.func @already_fused(%x: !t) -> (!t, !t) {
  %0:2 = graph.fusion(%x) : (!t) -> (!t, !t) {
  ^bb0(%a: !t):
    %s = graph.softmax %a : (!t) -> !t
    %n = graph.map neg %s : (!t) -> !t
    graph.yield %s, %n : !t, !t
  }
  %1 = graph.fusion(%0#1) : (!t) -> !t {
  ^bb0(%a: !t):
    %s = graph.softmax %a : (!t) -> !t
    graph.yield %s : !t
  }
  return %0#0, %1 : !t, !t
}
