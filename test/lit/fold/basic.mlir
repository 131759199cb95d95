// RUN: stagecut-opt --fold-constants %s | FileCheck %s
// RUN: stagecut-opt --fold-constants="max-tensor-bytes=4" %s | FileCheck %s --check-prefix=LIMIT

!pair = !graph.tensor<f32[2]>
!rows = !graph.tensor<f32[3, 2]>
!ranged = !graph.tensor<i64["n{1..4}"]>

// CHECK-LABEL: @arithmetic
// CHECK-NEXT: graph.constant dense<[2.0{{.*}}, 3.0{{.*}}]>
// CHECK-NEXT: graph.broadcast
// CHECK-NEXT: graph.map add %arg0
// LIMIT-LABEL: @arithmetic
// LIMIT: graph.map sqrt
func.func @arithmetic(%x: !rows) -> !rows {
  %0 = graph.constant dense<[4.0, 9.0]> : tensor<2xf32> -> !pair
  %1 = graph.map sqrt %0 : (!pair) -> !pair
  %2 = graph.broadcast %1 : (!pair) -> !rows
  %3 = graph.map add %x, %2 : (!rows, !rows) -> !rows
  return %3 : !rows
}

// CHECK-LABEL: @bools
// CHECK-NEXT: graph.constant dense<[true, false]>
func.func @bools() -> !graph.tensor<i1[2]> {
  %0 = graph.constant dense<[4.0, 9.0]> : tensor<2xf32> -> !pair
  %1 = graph.constant dense<5.0> : tensor<f32> -> !pair
  %2 = graph.map lt %0, %1 : (!pair, !pair) -> !graph.tensor<i1[2]>
  return %2 : !graph.tensor<i1[2]>
}

// The file is never opened.
// CHECK-LABEL: @view_of_a_weight
// CHECK-NEXT: graph.weight
// CHECK-NEXT: graph.transpose
func.func @view_of_a_weight() -> !graph.tensor<f32[2, 3]> {
  %0 = graph.weight "w" from "missing.bin" at 0 : !rows
  %1 = graph.transpose %0 [1, 0] : (!rows) -> !graph.tensor<f32[2, 3]>
  return %1 : !graph.tensor<f32[2, 3]>
}

// CHECK-LABEL: @depends_on_a_size
// CHECK-NEXT: graph.sizes
// CHECK-NEXT: graph.iota
func.func @depends_on_a_size(%x: !ranged) -> (!graph.tensor<i64[]>, !ranged) {
  %0 = graph.sizes <["n{1..4}"]> : !graph.tensor<i64[]>
  %1 = graph.iota : !ranged
  return %0, %1 : !graph.tensor<i64[]>, !ranged
}

// CHECK-LABEL: @index_out_of_range
// CHECK: graph.gather
func.func @index_out_of_range() -> !graph.tensor<f32[]> {
  %0 = graph.constant dense<[4.0, 9.0]> : tensor<2xf32> -> !pair
  %1 = graph.constant dense<2> : tensor<i64> -> !graph.tensor<i64[]>
  %2 = graph.gather %0[%1] axis 0 : (!pair, !graph.tensor<i64[]>) -> !graph.tensor<f32[]>
  return %2 : !graph.tensor<f32[]>
}
