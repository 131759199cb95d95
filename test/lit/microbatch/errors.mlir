// RUN: stagecut-opt %s --split-input-file --cut-batch=rows=2 --verify-diagnostics=only-expected

// expected-error @below {{output 'output0', from 'graph.reduce', has the shape [1, 4]}}
func.func @no_batch_in_output(%x: !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[1, 4]> {
  %y = graph.reduce sum %x [0] : (!graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[1, 4]>
  return %y : !graph.tensor<f32[1, 4]>
}

// -----

func.func @fixed_reduction(%x: !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]> {
  %0 = graph.map abs %x : (!graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]>
  // expected-error @below {{'/Max' in module 'quantise' reads across the rows}}
  %1 = graph.reduce max %0 [0, 1] {origins = [#graph.origin<"/Max", "ReduceMax", "quantise">]} : (!graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[1, 1]>
  %2 = graph.broadcast %1 : (!graph.tensor<f32[1, 1]>) -> !graph.tensor<f32[4, 4]>
  %y = graph.map div %x, %2 : (!graph.tensor<f32[4, 4]>, !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]>
  return %y : !graph.tensor<f32[4, 4]>
}

// -----

func.func @ranged_reduction(%x: !graph.tensor<f32["b{1..8}"]>) -> !graph.tensor<f32["b{1..8}"]> {
  // expected-error @below {{reads across the rows}}
  %0 = graph.reduce sum %x [0] : (!graph.tensor<f32["b{1..8}"]>) -> !graph.tensor<f32[1]>
  %y = graph.broadcast %0 : (!graph.tensor<f32[1]>) -> !graph.tensor<f32["b{1..8}"]>
  return %y : !graph.tensor<f32["b{1..8}"]>
}

// -----

func.func @softmax(%x: !graph.tensor<f32[4]>) -> !graph.tensor<f32[4]> {
  // expected-error @below {{combines the rows}}
  %y = graph.softmax %x : (!graph.tensor<f32[4]>) -> !graph.tensor<f32[4]>
  return %y : !graph.tensor<f32[4]>
}

// -----

func.func @product_of_rows(%x: !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]> {
  %0 = graph.transpose %x [1, 0] : (!graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]>
  // expected-error @below {{reads across the rows}}
  %y = graph.matmul %x, %0 : (!graph.tensor<f32[4, 4]>, !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]>
  return %y : !graph.tensor<f32[4, 4]>
}

// -----

func.func @attention(%x: !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]> {
  // expected-error @below {{reads across the rows}}
  %y = graph.attention %x, %x, %x {scale = 1.0} : (!graph.tensor<f32[4, 4]>, !graph.tensor<f32[4, 4]>, !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]>
  return %y : !graph.tensor<f32[4, 4]>
}

// -----

func.func @filters(%x: !graph.tensor<f32[4, 1, 1]>) -> !graph.tensor<f32[4, 4, 1]> {
  // expected-error @below {{combines the rows}}
  %0 = graph.conv %x, %x {groups = 1, strides = array<i64: 1>, dilations = array<i64: 1>, low = #graph.dims<[0]>, high = #graph.dims<[0]>} : (!graph.tensor<f32[4, 1, 1]>, !graph.tensor<f32[4, 1, 1]>) -> !graph.tensor<f32[4, 4, 1]>
  %y = graph.transpose %0 [1, 0, 2] : (!graph.tensor<f32[4, 4, 1]>) -> !graph.tensor<f32[4, 4, 1]>
  return %y : !graph.tensor<f32[4, 4, 1]>
}

// -----

func.func @pooling(%x: !graph.tensor<f32[4, 4, 4]>) -> !graph.tensor<f32[4, 4, 4]> {
  // expected-error @below {{combines the rows}}
  %0 = graph.pool max %x [2] {strides = array<i64: 1>, dilations = array<i64: 1>, low = #graph.dims<[1]>, high = #graph.dims<[0]>} : (!graph.tensor<f32[4, 4, 4]>) -> !graph.tensor<f32[4, 4, 4]>
  %y = graph.transpose %0 [2, 1, 0] : (!graph.tensor<f32[4, 4, 4]>) -> !graph.tensor<f32[4, 4, 4]>
  return %y : !graph.tensor<f32[4, 4, 4]>
}

// -----

// expected-error @below {{input 'input0' would have to be cut along more than its first axis}}
func.func @second_axis(%x: !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]> {
  %y = graph.transpose %x [1, 0] : (!graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]>
  return %y : !graph.tensor<f32[4, 4]>
}

// -----

func.func @reshape(%x: !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]> {
  %0 = graph.reshape %x : (!graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[2, 8]>
  // expected-error @below {{makes the batch out of other axes}}
  %y = graph.reshape %0 : (!graph.tensor<f32[2, 8]>) -> !graph.tensor<f32[4, 4]>
  return %y : !graph.tensor<f32[4, 4]>
}

// -----

func.func @reversal(%x: !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]> {
  // expected-error @below {{picks or moves rows}}
  %y = graph.slice %x from <[3, 0]> by [-1, 1] : (!graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]>
  return %y : !graph.tensor<f32[4, 4]>
}

// -----

func.func @concat(%x: !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[8, 4]> {
  // expected-error @below {{picks or moves rows}}
  %y = graph.concat %x, %x axis 0 : (!graph.tensor<f32[4, 4]>, !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[8, 4]>
  return %y : !graph.tensor<f32[8, 4]>
}

// -----

func.func @pad(%x: !graph.tensor<f32[4, 4]>, %v: !graph.tensor<f32[]>) -> !graph.tensor<f32[8, 4]> {
  // expected-error @below {{picks or moves rows}}
  %y = graph.pad constant %x, %v low <[4, 0]> high <[0, 0]> : (!graph.tensor<f32[4, 4]>, !graph.tensor<f32[]>) -> !graph.tensor<f32[8, 4]>
  return %y : !graph.tensor<f32[8, 4]>
}

// -----

func.func @any_row(%x: !graph.tensor<f32["b{1..8}"]>, %at: !graph.tensor<i64["b{1..8}"]>) -> !graph.tensor<f32["b{1..8}"]> {
  // expected-error @below {{reads across the rows}}
  %y = graph.gather %x[%at] axis 0 : (!graph.tensor<f32["b{1..8}"]>, !graph.tensor<i64["b{1..8}"]>) -> !graph.tensor<f32["b{1..8}"]>
  return %y : !graph.tensor<f32["b{1..8}"]>
}

// -----

func.func @previous_row(%x: !graph.tensor<f32["b{1..8}"]>) -> !graph.tensor<f32["b{1..8}"]> {
  %0 = graph.iota : !graph.tensor<i64["b{1..8}"]>
  %1 = graph.constant dense<-1> : tensor<i64> -> !graph.tensor<i64["b{1..8}"]>
  %2 = graph.map add %0, %1 : (!graph.tensor<i64["b{1..8}"]>, !graph.tensor<i64["b{1..8}"]>) -> !graph.tensor<i64["b{1..8}"]>
  // expected-error @below {{reads across the rows}}
  %y = graph.gather %x[%2] axis 0 : (!graph.tensor<f32["b{1..8}"]>, !graph.tensor<i64["b{1..8}"]>) -> !graph.tensor<f32["b{1..8}"]>
  return %y : !graph.tensor<f32["b{1..8}"]>
}

// -----

func.func @stored_order(%x: !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]> {
  // expected-error @below {{may differ from row to row}}
  %0 = graph.constant dense<[0, 1, 3, 2]> : tensor<4xi64> -> !graph.tensor<i64[4]>
  %y = graph.gather %x[%0] axis 0 : (!graph.tensor<f32[4, 4]>, !graph.tensor<i64[4]>) -> !graph.tensor<f32[4, 4]>
  return %y : !graph.tensor<f32[4, 4]>
}

// -----

func.func @last_row_differs(%x: !graph.tensor<f32[4]>) -> !graph.tensor<f32[4]> {
  // expected-error @below {{a constant f32[4] may differ from row to row}}
  %0 = graph.constant dense<[0., 0., 0., -0.]> : tensor<4xf32> -> !graph.tensor<f32[4]>
  %y = graph.map div %x, %0 : (!graph.tensor<f32[4]>, !graph.tensor<f32[4]>) -> !graph.tensor<f32[4]>
  return %y : !graph.tensor<f32[4]>
}

// -----

func.func @unreadable_weight(%x: !graph.tensor<f32[4]>) -> !graph.tensor<f32[4]> {
  // expected-error @below {{the weight 'w' may differ from row to row}}
  %0 = graph.weight "w" from "missing.data" at 0 : !graph.tensor<f32[4]>
  %y = graph.map add %x, %0 : (!graph.tensor<f32[4]>, !graph.tensor<f32[4]>) -> !graph.tensor<f32[4]>
  return %y : !graph.tensor<f32[4]>
}

// -----

func.func @position(%x: !graph.tensor<i64["b{1..8}"]>) -> !graph.tensor<i64["b{1..8}"]> {
  // expected-error @below {{read by '/Add', counts the rows}}
  %0 = graph.iota : !graph.tensor<i64["b{1..8}"]>
  %y = graph.map add %x, %0 {origins = [#graph.origin<"/Add", "Add", "">]} : (!graph.tensor<i64["b{1..8}"]>, !graph.tensor<i64["b{1..8}"]>) -> !graph.tensor<i64["b{1..8}"]>
  return %y : !graph.tensor<i64["b{1..8}"]>
}

// -----

func.func @size(%x: !graph.tensor<i64["b{1..8}"]>) -> !graph.tensor<i64["b{1..8}"]> {
  // expected-error @below {{depends on the size of the batch}}
  %0 = graph.sizes <["b{1..8}"]> : !graph.tensor<i64[1]>
  %1 = graph.broadcast %0 : (!graph.tensor<i64[1]>) -> !graph.tensor<i64["b{1..8}"]>
  %y = graph.map div %x, %1 : (!graph.tensor<i64["b{1..8}"]>, !graph.tensor<i64["b{1..8}"]>) -> !graph.tensor<i64["b{1..8}"]>
  return %y : !graph.tensor<i64["b{1..8}"]>
}

// -----

func.func @requirement(%y: !graph.tensor<f32["b{1..8}"]>) -> !graph.tensor<f32["b{1..8}"]> {
  // expected-error @below {{the requirement 'three rows' depends on the size}}
  graph.require at_most <[3, "b{1..8}"]> "three rows"
  return %y : !graph.tensor<f32["b{1..8}"]>
}

// -----

// expected-error @below {{may depend on every row of the inputs}}
func.func @no_input_is_cut(%x: !graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[4, 4]> {
  %0 = graph.reduce sum %x [0] : (!graph.tensor<f32[4, 4]>) -> !graph.tensor<f32[1, 4]>
  %y = graph.broadcast %0 : (!graph.tensor<f32[1, 4]>) -> !graph.tensor<f32[4, 4]>
  return %y : !graph.tensor<f32[4, 4]>
}
