// RUN: stagecut-opt %s --split-input-file --cut-batch=rows=2 | FileCheck %s

// CHECK-LABEL: @ranged(%arg0: !graph.tensor<f32["b{1..2}", 4]>, %arg1: !graph.tensor<f32[4, 4]>)
// CHECK-SAME: graph.microbatch = {batch = "b{1..8}", inputs = array<i1: true, false>, piece = "b{1..2}"}
func.func @ranged(%x: !graph.tensor<f32["b{1..8}", 4]>, %w: !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32["b{1..8}", 4]> {
  %0 = graph.matmul %x, %w : (!graph.tensor<f32["b{1..8}", 4]>, !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32["b{1..8}", 4]>
  return %0 : !graph.tensor<f32["b{1..8}", 4]>
}

// -----

// Only the first of the four axes of size 4 is the batch.
// CHECK-LABEL: @coincidence(%arg0: !graph.tensor<f32[2, 4]>, %arg1: !graph.tensor<f32[4, 4]>)
// CHECK-SAME: {batch = "4", inputs = array<i1: true, false>, piece = "2"}
func.func @coincidence(%x: !graph.tensor<f32[4, 4]>, %w: !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]> {
  %0 = graph.matmul %x, %w : (!graph.tensor<f32[4, 4]>, !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]>
  return %0 : !graph.tensor<f32[4, 4]>
}

// -----

// CHECK-LABEL: @uneven(%arg0: !graph.tensor<f32["rows{1..2}", 4]>)
// CHECK: graph.constant dense<1.0{{.*}} -> !graph.tensor<f32["rows{1..2}", 4]>
// CHECK: graph.map add {{.*}} {placement = #graph.placement<index = 1
func.func @uneven(%x: !graph.tensor<f32[5, 4]>) -> !graph.tensor<f32[5, 4]> {
  %0 = graph.constant dense<1.0> : tensor<5x4xf32> -> !graph.tensor<f32[5, 4]>
  %1 = graph.map add %x, %0 {placement = #graph.placement<index = 1, stage = 1>} : (!graph.tensor<f32[5, 4]>, !graph.tensor<f32[5, 4]>) -> !graph.tensor<f32[5, 4]>
  return %1 : !graph.tensor<f32[5, 4]>
}

// -----

// CHECK-LABEL: @fits_in_a_piece(%arg0: !graph.tensor<f32[2, 4]>)
// CHECK-SAME: graph.uncut = "the whole batch fits in one piece"
func.func @fits_in_a_piece(%x: !graph.tensor<f32[2, 4]>) -> !graph.tensor<f32[2, 4]> {
  return %x : !graph.tensor<f32[2, 4]>
}

// -----

// The batch becomes the middle of an axis, and comes out again.
// CHECK-LABEL: @views
// CHECK: graph.transpose {{.*}} -> !graph.tensor<f32[3, 2, 6]>
// CHECK: graph.reshape {{.*}} -> !graph.tensor<f32[12, 3]>
// CHECK: graph.slice {{.*}} -> !graph.tensor<f32[12, 1]>
// CHECK: graph.broadcast {{.*}} -> !graph.tensor<f32[12, 4]>
// CHECK: graph.reshape {{.*}} -> !graph.tensor<f32[3, 2, 8]>
func.func @views(%x: !graph.tensor<f32[4, 3, 6]>) -> !graph.tensor<f32[4, 3, 8]> {
  %0 = graph.transpose %x [1, 0, 2] : (!graph.tensor<f32[4, 3, 6]>) -> !graph.tensor<f32[3, 4, 6]>
  %1 = graph.reshape %0 : (!graph.tensor<f32[3, 4, 6]>) -> !graph.tensor<f32[24, 3]>
  %2 = graph.slice %1 from <[0, 1]> by [1, 1] : (!graph.tensor<f32[24, 3]>) -> !graph.tensor<f32[24, 1]>
  %3 = graph.broadcast %2 : (!graph.tensor<f32[24, 1]>) -> !graph.tensor<f32[24, 4]>
  %4 = graph.reshape %3 : (!graph.tensor<f32[24, 4]>) -> !graph.tensor<f32[3, 4, 8]>
  %5 = graph.transpose %4 [1, 0, 2] : (!graph.tensor<f32[3, 4, 8]>) -> !graph.tensor<f32[4, 3, 8]>
  return %5 : !graph.tensor<f32[4, 3, 8]>
}

// -----

// CHECK-LABEL: @along_other_axes{{.*}} -> !graph.tensor<f32[2, 1]>
func.func @along_other_axes(%x: !graph.tensor<f32[4, 3]>, %v: !graph.tensor<f32[]>) -> !graph.tensor<f32[4, 1]> {
  %0 = graph.concat %x, %x axis 1 : (!graph.tensor<f32[4, 3]>, !graph.tensor<f32[4, 3]>) -> !graph.tensor<f32[4, 6]>
  %1 = graph.pad constant %0, %v low <[0, 1]> high <[0, 1]> : (!graph.tensor<f32[4, 6]>, !graph.tensor<f32[]>) -> !graph.tensor<f32[4, 8]>
  %2 = graph.cumsum %1 : (!graph.tensor<f32[4, 8]>) -> !graph.tensor<f32[4, 8]>
  %3 = graph.softmax %2 : (!graph.tensor<f32[4, 8]>) -> !graph.tensor<f32[4, 8]>
  %4 = graph.normalize %3 epsilon 0.1 : (!graph.tensor<f32[4, 8]>) -> !graph.tensor<f32[4, 8]>
  %5 = graph.reduce sum %4 [1] : (!graph.tensor<f32[4, 8]>) -> !graph.tensor<f32[4, 1]>
  return %5 : !graph.tensor<f32[4, 1]>
}

// -----

// CHECK-LABEL: @windows{{.*}} -> !graph.tensor<f32[2, 4, 2]>
// CHECK-SAME: array<i1: true, false>
func.func @windows(%x: !graph.tensor<f32[4, 4, 4]>, %w: !graph.tensor<f32[4, 4, 2]>) -> !graph.tensor<f32[4, 4, 2]> {
  %0 = graph.conv %x, %w {groups = 1, strides = array<i64: 1>, dilations = array<i64: 1>, low = #graph.dims<[0]>, high = #graph.dims<[0]>} : (!graph.tensor<f32[4, 4, 4]>, !graph.tensor<f32[4, 4, 2]>) -> !graph.tensor<f32[4, 4, 3]>
  %1 = graph.pool max %0 [2] {strides = array<i64: 1>, dilations = array<i64: 1>, low = #graph.dims<[0]>, high = #graph.dims<[0]>} : (!graph.tensor<f32[4, 4, 3]>) -> !graph.tensor<f32[4, 4, 2]>
  return %1 : !graph.tensor<f32[4, 4, 2]>
}

// -----

// CHECK-LABEL: @batched_products
// CHECK-SAME: array<i1: true, true, true>
func.func @batched_products(%x: !graph.tensor<f32[4, 3, 3]>, %y: !graph.tensor<f32[4, 3, 3]>, %mask: !graph.tensor<f32[4, 3, 3]>) -> !graph.tensor<f32[4, 3, 3]> {
  %0 = graph.matmul %x, %y : (!graph.tensor<f32[4, 3, 3]>, !graph.tensor<f32[4, 3, 3]>) -> !graph.tensor<f32[4, 3, 3]>
  %1 = graph.attention %0, %x, %y, %mask {scale = 1.0} : (!graph.tensor<f32[4, 3, 3]>, !graph.tensor<f32[4, 3, 3]>, !graph.tensor<f32[4, 3, 3]>, !graph.tensor<f32[4, 3, 3]>) -> !graph.tensor<f32[4, 3, 3]>
  return %1 : !graph.tensor<f32[4, 3, 3]>
}

// -----

// CHECK-LABEL: @batch_of_queries
// CHECK-SAME: array<i1: true, false>
func.func @batch_of_queries(%x: !graph.tensor<f32[4, 4]>, %w: !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]> {
  %0 = graph.attention %x, %w, %w, %x {scale = 1.0} : (!graph.tensor<f32[4, 4]>, !graph.tensor<f32[4, 4]>, !graph.tensor<f32[4, 4]>, !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]>
  return %0 : !graph.tensor<f32[4, 4]>
}

// -----

// CHECK-LABEL: @batch_in_columns
// CHECK: graph.matmul {{.*}} (!graph.tensor<f32[4, 3]>, !graph.tensor<f32[3, 2]>)
func.func @batch_in_columns(%x: !graph.tensor<f32[4, 3]>, %w: !graph.tensor<f32[4, 3]>) -> !graph.tensor<f32[4, 4]> {
  %0 = graph.transpose %x [1, 0] : (!graph.tensor<f32[4, 3]>) -> !graph.tensor<f32[3, 4]>
  %1 = graph.matmul %w, %0 : (!graph.tensor<f32[4, 3]>, !graph.tensor<f32[3, 4]>) -> !graph.tensor<f32[4, 4]>
  %2 = graph.transpose %1 [1, 0] : (!graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]>
  return %2 : !graph.tensor<f32[4, 4]>
}

// -----

// CHECK-LABEL: @gathers
// CHECK-SAME: array<i1: false, true, false>
func.func @gathers(%table: !graph.tensor<f32[4, 3]>, %ids: !graph.tensor<i64[4]>, %columns: !graph.tensor<i64[4]>) -> !graph.tensor<f32[4, 4]> {
  %0 = graph.gather %table[%ids] axis 0 : (!graph.tensor<f32[4, 3]>, !graph.tensor<i64[4]>) -> !graph.tensor<f32[4, 3]>
  %1 = graph.gather %0[%columns] axis 1 : (!graph.tensor<f32[4, 3]>, !graph.tensor<i64[4]>) -> !graph.tensor<f32[4, 4]>
  return %1 : !graph.tensor<f32[4, 4]>
}

// -----

// x[arange(b), at], through the tuples of GatherND.
// CHECK-LABEL: @own_row
// CHECK-SAME: array<i1: true, true>
// CHECK: graph.iota : !graph.tensor<i64["b{1..2}"]>
// CHECK-NOT: graph.concat
func.func @own_row(%x: !graph.tensor<f32["b{1..8}", 3]>, %at: !graph.tensor<i64["b{1..8}", 1]>) -> !graph.tensor<f32["b{1..8}", 1]> {
  %0 = graph.iota : !graph.tensor<i64["b{1..8}"]>
  %1 = graph.reshape %0 : (!graph.tensor<i64["b{1..8}"]>) -> !graph.tensor<i64["b{1..8}", 1]>
  %2 = graph.concat %1, %at axis 1 : (!graph.tensor<i64["b{1..8}", 1]>, !graph.tensor<i64["b{1..8}", 1]>) -> !graph.tensor<i64["b{1..8}", 2]>
  %3 = graph.slice %2 from <[0, 0]> by [1, 1] : (!graph.tensor<i64["b{1..8}", 2]>) -> !graph.tensor<i64["b{1..8}", 1]>
  %4 = graph.slice %2 from <[0, 1]> by [1, 1] : (!graph.tensor<i64["b{1..8}", 2]>) -> !graph.tensor<i64["b{1..8}", 1]>
  %5 = graph.gather %x[%3, %4] axis 0 : (!graph.tensor<f32["b{1..8}", 3]>, !graph.tensor<i64["b{1..8}", 1]>, !graph.tensor<i64["b{1..8}", 1]>) -> !graph.tensor<f32["b{1..8}", 1]>
  return %5 : !graph.tensor<f32["b{1..8}", 1]>
}

// -----

// x[3 * arange(b) + 2]
// CHECK-LABEL: @own_row_flat
// CHECK: graph.gather {{.*}} (!graph.tensor<f32["3*b{1..2}"]>, !graph.tensor<i64["b{1..2}"]>)
func.func @own_row_flat(%x: !graph.tensor<f32["b{1..8}", 3]>) -> !graph.tensor<f32["b{1..8}"]> {
  %0 = graph.reshape %x : (!graph.tensor<f32["b{1..8}", 3]>) -> !graph.tensor<f32["3*b{1..8}"]>
  %1 = graph.iota : !graph.tensor<i64["b{1..8}"]>
  %2 = graph.constant dense<3> : tensor<i64> -> !graph.tensor<i64["b{1..8}"]>
  %3 = graph.constant dense<2> : tensor<i64> -> !graph.tensor<i64["b{1..8}"]>
  %4 = graph.map mul %1, %2 : (!graph.tensor<i64["b{1..8}"]>, !graph.tensor<i64["b{1..8}"]>) -> !graph.tensor<i64["b{1..8}"]>
  %5 = graph.map add %4, %3 : (!graph.tensor<i64["b{1..8}"]>, !graph.tensor<i64["b{1..8}"]>) -> !graph.tensor<i64["b{1..8}"]>
  %6 = graph.gather %0[%5] axis 0 : (!graph.tensor<f32["3*b{1..8}"]>, !graph.tensor<i64["b{1..8}"]>) -> !graph.tensor<f32["b{1..8}"]>
  return %6 : !graph.tensor<f32["b{1..8}"]>
}

// -----

// CHECK-LABEL: @stored_rows
// CHECK: graph.slice {{.*}} (!graph.tensor<i64[4]>) -> !graph.tensor<i64[2]>
// CHECK: graph.slice {{.*}} (!graph.tensor<f32[4, 2]>) -> !graph.tensor<f32[2, 2]>
func.func @stored_rows(%x: !graph.tensor<f32[4, 2]>) -> !graph.tensor<f32[4, 2]> {
  %0 = graph.constant dense<[0, 1, 2, 3]> : tensor<4xi64> -> !graph.tensor<i64[4]>
  %1 = graph.constant dense<[[1., 2.], [1., 2.], [1., 2.], [1., 2.]]> : tensor<4x2xf32> -> !graph.tensor<f32[4, 2]>
  %2 = graph.gather %x[%0] axis 0 : (!graph.tensor<f32[4, 2]>, !graph.tensor<i64[4]>) -> !graph.tensor<f32[4, 2]>
  %3 = graph.map add %1, %2 : (!graph.tensor<f32[4, 2]>, !graph.tensor<f32[4, 2]>) -> !graph.tensor<f32[4, 2]>
  return %3 : !graph.tensor<f32[4, 2]>
}

// -----

// CHECK-LABEL: @requirements
// CHECK: graph.require <["s{1..9}", 4]>
// CHECK: graph.require <["b{1..2}*s{1..9}", "4*b{1..2}"]>
func.func @requirements(%x: !graph.tensor<f32["b{1..8}", "s{1..9}"]>) -> !graph.tensor<f32["b{1..8}", 4]> {
  graph.require <["s{1..9}", 4]> "without the batch"
  graph.require <["b{1..8}*s{1..9}", "4*b{1..8}"]> "for each row"
  %0 = graph.reshape %x : (!graph.tensor<f32["b{1..8}", "s{1..9}"]>) -> !graph.tensor<f32["b{1..8}", 4]>
  return %0 : !graph.tensor<f32["b{1..8}", 4]>
}
