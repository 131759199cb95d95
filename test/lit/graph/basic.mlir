// RUN: stagecut-opt %s | stagecut-opt | FileCheck %s
// RUN: stagecut-opt --mlir-print-op-generic %s | stagecut-opt | FileCheck %s

// CHECK-LABEL: @elements
// CHECK-SAME: <i1[]>, !graph.tensor<i8[0]>, !graph.tensor<i16[1]>, !graph.tensor<i32[1]>, !graph.tensor<i64[1]>
// CHECK-SAME: <ui8[1]>, !graph.tensor<ui16[1]>, !graph.tensor<ui32[1]>, !graph.tensor<ui64[1]>
// CHECK-SAME: <f32[2, 3]>, !graph.tensor<f64[1]>
func.func private @elements(!graph.tensor<i1[]>, !graph.tensor<i8[0]>, !graph.tensor<i16[1]>, !graph.tensor<i32[1]>, !graph.tensor<i64[1]>,
    !graph.tensor<ui8[1]>, !graph.tensor<ui16[1]>, !graph.tensor<ui32[1]>, !graph.tensor<ui64[1]>, !graph.tensor<f32[2, 3]>, !graph.tensor<f64[1]>)

// CHECK-LABEL: @sizes_are_canonical
// CHECK-SAME: ["2*n{1..8} + 1", 4, "n{1..8}//2", "min(n{1..8}, 3)"]
func.func private @sizes_are_canonical(
    !graph.tensor<f32["1 + n{1..8} + n{1..8}", "m{4..4}", "2*n{1..8} // 4", "min(3, n{1..8})"]>)

// CHECK-LABEL: @placements
// CHECK-SAME: a = #graph.placement<index = -1, stage = -1>
// CHECK-SAME: b = #graph.placement<index = -1, stage = 3>
// CHECK-SAME: c = #graph.placement<index = 1, stage = 2>
func.func private @placements() attributes {
    a = #graph.placement<>, b = #graph.placement<stage = 3>, c = #graph.placement<stage = 2, index = 1>}

// CHECK-LABEL: @sources
func.func @sources() {
  // CHECK: graph.constant dense<[1, 2]> : tensor<2xi32> -> !graph.tensor<i32[2]>
  %0 = graph.constant dense<[1, 2]> : tensor<2xi32> -> !graph.tensor<i32[2]>
  // CHECK: graph.constant dense<true> : tensor<i1> -> !graph.tensor<i1["n{1..8}"]>
  %1 = graph.constant dense<true> : tensor<i1> -> !graph.tensor<i1["n{1..8}"]>
  // CHECK: graph.weight "fc.weight" from "model.onnx" at 17 : !graph.tensor<f32[2, 3]>
  %2 = graph.weight "fc.weight" from "model.onnx" at 17 : !graph.tensor<f32[2, 3]>
  // CHECK: graph.sizes <[2, "n{1..8}"]> : !graph.tensor<i64[2]>
  %3 = graph.sizes <[2, "n{1..8}"]> : !graph.tensor<i64[2]>
  // CHECK: graph.iota : !graph.tensor<i64["n{1..8}"]>
  %4 = graph.iota : !graph.tensor<i64["n{1..8}"]>
  // CHECK: graph.require <["n{1..8}", "m{1..9}"]> "same length"
  graph.require <["n{1..8}", "m{1..9}"]> "same length"
  // CHECK: graph.require at_most <["n{1..8}", 4]> "short enough"
  graph.require at_most <["n{1..8}", 4]> "short enough"
  return
}

// CHECK-LABEL: @views
func.func @views(%x: !graph.tensor<f32[2, 3]>) {
  // CHECK: graph.reshape %{{.*}}
  %0 = graph.reshape %x : (!graph.tensor<f32[2, 3]>) -> !graph.tensor<f32[6]>
  // CHECK: graph.transpose %{{.*}} [1, 0]
  %1 = graph.transpose %x [1, 0] : (!graph.tensor<f32[2, 3]>) -> !graph.tensor<f32[3, 2]>
  // CHECK: graph.broadcast %{{.*}}
  %2 = graph.broadcast %x : (!graph.tensor<f32[2, 3]>) -> !graph.tensor<f32["n{1..8}", 2, 3]>
  // CHECK: graph.slice %{{.*}} from <[1, 2]> by [1, -2]
  %3 = graph.slice %x from <[1, 2]> by [1, -2] : (!graph.tensor<f32[2, 3]>) -> !graph.tensor<f32[1, 2]>
  return
}

// CHECK-LABEL: @movement
func.func @movement(%x: !graph.tensor<f32[2, 3]>, %s: !graph.tensor<f32[]>, %i: !graph.tensor<i64[5]>) {
  // CHECK: graph.concat %{{.*}}, %{{.*}} axis 1
  %0 = graph.concat %x, %x axis 1 : (!graph.tensor<f32[2, 3]>, !graph.tensor<f32[2, 3]>) -> !graph.tensor<f32[2, 6]>
  // CHECK: graph.pad reflect %{{.*}}, %{{.*}} low <[0, 1]> high <[1, 2]>
  %1 = graph.pad reflect %x, %s low <[0, 1]> high <[1, 2]> : (!graph.tensor<f32[2, 3]>, !graph.tensor<f32[]>) -> !graph.tensor<f32[3, 6]>
  // CHECK: graph.gather %{{.*}}[%{{.*}}, %{{.*}}] axis 0
  %2 = graph.gather %x[%i, %i] axis 0 : (!graph.tensor<f32[2, 3]>, !graph.tensor<i64[5]>, !graph.tensor<i64[5]>) -> !graph.tensor<f32[5]>
  return
}

// CHECK-LABEL: @arithmetic
func.func @arithmetic(%x: !graph.tensor<f32[2, 2]>) {
  // CHECK: graph.map lt %{{.*}}, %{{.*}}
  %0 = graph.map lt %x, %x : (!graph.tensor<f32[2, 2]>, !graph.tensor<f32[2, 2]>) -> !graph.tensor<i1[2, 2]>
  // CHECK: graph.map select %{{.*}}, %{{.*}}, %{{.*}}
  %1 = graph.map select %0, %x, %x : (!graph.tensor<i1[2, 2]>, !graph.tensor<f32[2, 2]>, !graph.tensor<f32[2, 2]>) -> !graph.tensor<f32[2, 2]>
  // CHECK: graph.map cast %{{.*}}
  %2 = graph.map cast %x : (!graph.tensor<f32[2, 2]>) -> !graph.tensor<ui8[2, 2]>
  // CHECK: graph.reduce product %{{.*}} [1]
  %3 = graph.reduce product %x [1] : (!graph.tensor<f32[2, 2]>) -> !graph.tensor<f32[2, 1]>
  // CHECK: graph.cumsum %{{.*}}
  %4 = graph.cumsum %x : (!graph.tensor<f32[2, 2]>) -> !graph.tensor<f32[2, 2]>
  // CHECK: graph.softmax %{{.*}} {origins = [#graph.origin<"/s", "Softmax", "head">], placement = #graph.placement<index = 1, stage = 2>}
  %5 = graph.softmax %x {origins = [#graph.origin<"/s", "Softmax", "head">], placement = #graph.placement<index = 1, stage = 2>} : (!graph.tensor<f32[2, 2]>) -> !graph.tensor<f32[2, 2]>
  // CHECK: graph.normalize center %{{.*}} epsilon 1.000000e-05
  %6 = graph.normalize center %x epsilon 1.000000e-05 : (!graph.tensor<f32[2, 2]>) -> !graph.tensor<f32[2, 2]>
  // CHECK: graph.matmul %{{.*}}, %{{.*}}
  %7 = graph.matmul %x, %x : (!graph.tensor<f32[2, 2]>, !graph.tensor<f32[2, 2]>) -> !graph.tensor<f32[2, 2]>
  // CHECK: graph.attention %{{.*}}, %{{.*}}, %{{.*}}, %{{.*}} {scale = 5.000000e-01 : f64, zero_nan}
  %8 = graph.attention %x, %x, %x, %x {scale = 5.000000e-01 : f64, zero_nan} : (!graph.tensor<f32[2, 2]>, !graph.tensor<f32[2, 2]>, !graph.tensor<f32[2, 2]>, !graph.tensor<f32[2, 2]>) -> !graph.tensor<f32[2, 2]>
  return
}

// CHECK-LABEL: @windows
func.func @windows(%x: !graph.tensor<f32[1, 4, 9]>, %f: !graph.tensor<f32[6, 2, 3]>) {
  // CHECK: graph.conv %{{.*}}, %{{.*}} {dilations = array<i64: 1>, groups = 2 : i64, high = #graph.dims<[1]>, low = #graph.dims<[1]>, strides = array<i64: 2>}
  %0 = graph.conv %x, %f {dilations = array<i64: 1>, groups = 2 : i64, high = #graph.dims<[1]>, low = #graph.dims<[1]>, strides = array<i64: 2>} : (!graph.tensor<f32[1, 4, 9]>, !graph.tensor<f32[6, 2, 3]>) -> !graph.tensor<f32[1, 6, 5]>
  // CHECK: graph.pool max %{{.*}} [2] {dilations = array<i64: 3>, high = #graph.dims<[0]>, low = #graph.dims<[0]>, strides = array<i64: 1>}
  %1 = graph.pool max %x [2] {dilations = array<i64: 3>, high = #graph.dims<[0]>, low = #graph.dims<[0]>, strides = array<i64: 1>} : (!graph.tensor<f32[1, 4, 9]>) -> !graph.tensor<f32[1, 4, 6]>
  return
}

!t = !graph.tensor<f32[4]>

// CHECK-LABEL: @fusion
// CHECK: :2 = graph.fusion(%arg0)
// CHECK: %[[S:.*]] = graph.softmax
// CHECK: %[[N:.*]] = graph.map neg %[[S]]
// CHECK: graph.yield %[[S]], %[[N]]
func.func @fusion(%x: !t) {
  %0:2 = graph.fusion(%x) : (!t) -> (!t, !t) {
  ^bb0(%a: !t):
    %s = graph.softmax %a : (!t) -> !t
    %n = graph.map neg %s : (!t) -> !t
    graph.yield %s, %n : !t, !t
  }
  return
}
