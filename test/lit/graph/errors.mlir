// RUN: stagecut-opt --split-input-file --verify-diagnostics %s

// expected-error @below {{unsupported element type 'f16'}}
func.func private @f(!graph.tensor<f16[1]>)

// -----

// expected-error @below {{unsupported element type 'si32'}}
func.func private @f(!graph.tensor<si32[1]>)

// -----

// expected-error @below {{rank 17 is over the limit of 16}}
func.func private @f(!graph.tensor<f32[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]>)

// -----

// expected-error @below {{negative size in shape [-1]}}
func.func private @f(!graph.tensor<f32[-1]>)

// -----

// expected-error @below {{is over the limit of 2^40 elements}}
func.func private @f(!graph.tensor<f32[0, 2000000, 2000000]>)

// -----

// expected-error @below {{invalid size: 'n' has no bounds}}
func.func private @f(!graph.tensor<f32["n"]>)

// -----

// expected-error @below {{the range of 'n' is empty or negative}}
func.func private @f(!graph.tensor<f32["n{3..1}"]>)

// -----

// expected-error @below {{invalid size: expected ')'}}
func.func private @f(!graph.tensor<f32["(1"]>)

// -----

// expected-error @below {{invalid size: unexpected '% 2'}}
func.func private @f(!graph.tensor<f32["5 % 2"]>)

// -----

// expected-error @below {{nested more than 64 deep}}
func.func private @f(!graph.tensor<f32["-----------------------------------------------------------------1"]>)

// -----

// expected-error @below {{an index or a stage is -1, for unassigned}}
func.func private @f() attributes {p = #graph.placement<index = -2>}

// -----

// expected-error @below {{or 'index'}}
func.func private @f() attributes {p = #graph.placement<device = 0>}

// -----

func.func @f() {
  // expected-error @below {{which does not fill i32[3]}}
  %0 = graph.constant dense<[1, 2]> : tensor<2xi32> -> !graph.tensor<i32[3]>
  return
}

// -----

func.func @f() {
  // expected-error @below {{needs a static shape and an offset of 0 or more}}
  %0 = graph.weight "w" from "f" at 0 : !graph.tensor<f32["n{1..2}"]>
  return
}

// -----

func.func @f() {
  // expected-error @below {{needs a static shape and an offset of 0 or more}}
  %0 = graph.weight "w" from "f" at -1 : !graph.tensor<f32[1]>
  return
}

// -----

func.func @f() {
  // expected-error @below {{needs an i64 result with an element for each value}}
  %0 = graph.sizes <[1, 2]> : !graph.tensor<i64[3]>
  return
}

// -----

func.func @f() {
  // expected-error @below {{needs an i64 result of rank 1}}
  %0 = graph.iota : !graph.tensor<i32[3]>
  return
}

// -----

func.func @f() {
  // expected-error @below {{compares exactly two sizes}}
  graph.require <[1]> "why"
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[2]>) {
  // expected-error @below {{has the result type f32[3], but its operands give f32[2]}}
  %0 = graph.softmax %a : (!graph.tensor<f32[2]>) -> !graph.tensor<f32[3]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[2, 3]>) {
  // expected-error @below {{cannot change the number of elements to make [5]}}
  %0 = graph.reshape %a : (!graph.tensor<f32[2, 3]>) -> !graph.tensor<f32[5]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[2, 2]>) {
  // expected-error @below {{needs a permutation}}
  %0 = graph.transpose %a [0, 0] : (!graph.tensor<f32[2, 2]>) -> !graph.tensor<f32[2, 2]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[2, 2]>) {
  // expected-error @below {{needs a permutation}}
  %0 = graph.transpose %a [0, -1] : (!graph.tensor<f32[2, 2]>) -> !graph.tensor<f32[2, 2]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[2]>) {
  // expected-error @below {{cannot broadcast to [4]}}
  %0 = graph.broadcast %a : (!graph.tensor<f32[2]>) -> !graph.tensor<f32[4]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[4]>) {
  // expected-error @below {{a step other than 0}}
  %0 = graph.slice %a from <[0]> by [0] : (!graph.tensor<f32[4]>) -> !graph.tensor<f32[2]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[4]>) {
  // expected-error @below {{reaches position 4 of an axis of size 4}}
  %0 = graph.slice %a from <[2]> by [2] : (!graph.tensor<f32[4]>) -> !graph.tensor<f32[2]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[4]>) {
  // expected-error @below {{needs an input that has axis 1}}
  %0 = graph.concat %a axis 1 : (!graph.tensor<f32[4]>) -> !graph.tensor<f32[4]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[1, 2]>, %b: !graph.tensor<f32[1, 3]>) {
  // expected-error @below {{needs inputs that differ only along axis 0}}
  %0 = graph.concat %a, %b axis 0 : (!graph.tensor<f32[1, 2]>, !graph.tensor<f32[1, 3]>) -> !graph.tensor<f32[2, 2]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[2]>, %b: !graph.tensor<f64[]>) {
  // expected-error @below {{needs a scalar of its input's element type}}
  %0 = graph.pad constant %a, %b low <[0]> high <[0]> : (!graph.tensor<f32[2]>, !graph.tensor<f64[]>) -> !graph.tensor<f32[2]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[2]>, %b: !graph.tensor<f32[]>) {
  // expected-error @below {{needs two amounts of 0 or more}}
  %0 = graph.pad constant %a, %b low <[-1]> high <[0]> : (!graph.tensor<f32[2]>, !graph.tensor<f32[]>) -> !graph.tensor<f32[1]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[0]>, %b: !graph.tensor<f32[]>) {
  // expected-error @below {{has no element to pad an empty axis with}}
  %0 = graph.pad edge %a, %b low <[1]> high <[0]> : (!graph.tensor<f32[0]>, !graph.tensor<f32[]>) -> !graph.tensor<f32[1]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[2]>, %b: !graph.tensor<i64[1]>) {
  // expected-error @below {{indexes axes that its input does not have}}
  %0 = graph.gather %a[%b] axis 1 : (!graph.tensor<f32[2]>, !graph.tensor<i64[1]>) -> !graph.tensor<f32[1]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[2]>, %b: !graph.tensor<f32[1]>) {
  // expected-error @below {{needs integer indices of one shape}}
  %0 = graph.gather %a[%b] axis 0 : (!graph.tensor<f32[2]>, !graph.tensor<f32[1]>) -> !graph.tensor<f32[1]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[2]>) {
  // expected-error @below {{'add' takes 2 operands}}
  %0 = graph.map add %a : (!graph.tensor<f32[2]>) -> !graph.tensor<f32[2]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[2]>, %b: !graph.tensor<f32[1]>) {
  // expected-error @below {{'add' needs operands of one shape; it is given f32[2] and f32[1]}}
  %0 = graph.map add %a, %b : (!graph.tensor<f32[2]>, !graph.tensor<f32[1]>) -> !graph.tensor<f32[2]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[2]>, %b: !graph.tensor<f64[2]>) {
  // expected-error @below {{'add' needs operands of one element type}}
  %0 = graph.map add %a, %b : (!graph.tensor<f32[2]>, !graph.tensor<f64[2]>) -> !graph.tensor<f32[2]>
  return
}

// -----

func.func @f(%a: !graph.tensor<i8[2]>, %b: !graph.tensor<f32[2]>, %c: !graph.tensor<f32[2]>) {
  // expected-error @below {{'select' needs a bool condition}}
  %0 = graph.map select %a, %b, %c : (!graph.tensor<i8[2]>, !graph.tensor<f32[2]>, !graph.tensor<f32[2]>) -> !graph.tensor<f32[2]>
  return
}

// -----

func.func @f(%a: !graph.tensor<i32[2]>) {
  // expected-error @below {{'exp' needs floats}}
  %0 = graph.map exp %a : (!graph.tensor<i32[2]>) -> !graph.tensor<i32[2]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[2]>) {
  // expected-error @below {{'not' needs integers or bools}}
  %0 = graph.map not %a : (!graph.tensor<f32[2]>) -> !graph.tensor<f32[2]>
  return
}

// -----

func.func @f(%a: !graph.tensor<i1[2]>) {
  // expected-error @below {{'neg' needs numbers}}
  %0 = graph.map neg %a : (!graph.tensor<i1[2]>) -> !graph.tensor<i1[2]>
  return
}

// -----

func.func @f(%a: !graph.tensor<i1[2]>) {
  // expected-error @below {{takes only the min or max of bools}}
  %0 = graph.reduce sum %a [0] : (!graph.tensor<i1[2]>) -> !graph.tensor<i1[1]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[2, 2]>) {
  // expected-error @below {{needs axes of its input, in increasing order}}
  %0 = graph.reduce sum %a [1, 0] : (!graph.tensor<f32[2, 2]>) -> !graph.tensor<f32[1, 1]>
  return
}

// -----

func.func @f(%a: !graph.tensor<i1[2]>) {
  // expected-error @below {{needs numbers of rank 1 or more}}
  %0 = graph.cumsum %a : (!graph.tensor<i1[2]>) -> !graph.tensor<i1[2]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[]>) {
  // expected-error @below {{needs floats of rank 1 or more}}
  %0 = graph.softmax %a : (!graph.tensor<f32[]>) -> !graph.tensor<f32[]>
  return
}

// -----

func.func @f(%a: !graph.tensor<i32[2]>) {
  // expected-error @below {{needs floats of rank 1 or more}}
  %0 = graph.normalize %a epsilon 0.0 : (!graph.tensor<i32[2]>) -> !graph.tensor<i32[2]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[2, 3]>, %b: !graph.tensor<f32[2, 3]>) {
  // expected-error @below {{needs [..., M, K] and [..., K, N]}}
  %0 = graph.matmul %a, %b : (!graph.tensor<f32[2, 3]>, !graph.tensor<f32[2, 3]>) -> !graph.tensor<f32[2, 3]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[1, 2]>, %b: !graph.tensor<f32[2, 3]>, %c: !graph.tensor<f32[2, 2]>) {
  // expected-error @below {{needs [..., Q, D], [..., D, K], [..., K, E]}}
  %0 = graph.attention %a, %b, %c {scale = 1.0} : (!graph.tensor<f32[1, 2]>, !graph.tensor<f32[2, 3]>, !graph.tensor<f32[2, 2]>) -> !graph.tensor<f32[1, 2]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f64[1, 1]>, %b: !graph.tensor<f64[1, 1]>, %c: !graph.tensor<f64[1, 1]>) {
  // expected-error @below {{needs f32 operands}}
  %0 = graph.attention %a, %b, %c {scale = 1.0} : (!graph.tensor<f64[1, 1]>, !graph.tensor<f64[1, 1]>, !graph.tensor<f64[1, 1]>) -> !graph.tensor<f64[1, 1]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[1, 1, 4]>, %b: !graph.tensor<f32[1, 1]>) {
  // expected-error @below {{needs an input and a static filter}}
  %0 = graph.conv %a, %b {groups = 1, strides = array<i64: 1>, dilations = array<i64: 1>, low = #graph.dims<[0]>, high = #graph.dims<[0]>} : (!graph.tensor<f32[1, 1, 4]>, !graph.tensor<f32[1, 1]>) -> !graph.tensor<f32[1, 1, 4]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[1, 2, 4]>, %b: !graph.tensor<f32[3, 1, 1]>) {
  // expected-error @below {{has channels that do not fit its filter in 2 groups}}
  %0 = graph.conv %a, %b {groups = 2, strides = array<i64: 1>, dilations = array<i64: 1>, low = #graph.dims<[0]>, high = #graph.dims<[0]>} : (!graph.tensor<f32[1, 2, 4]>, !graph.tensor<f32[3, 1, 1]>) -> !graph.tensor<f32[1, 3, 4]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[1, 4]>) {
  // expected-error @below {{needs numbers of rank 3 or more}}
  %0 = graph.pool max %a [1] {strides = array<i64: 1>, dilations = array<i64: 1>, low = #graph.dims<[0]>, high = #graph.dims<[0]>} : (!graph.tensor<f32[1, 4]>) -> !graph.tensor<f32[1, 4]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[1, 1, 4]>) {
  // expected-error @below {{for each spatial axis}}
  %0 = graph.pool max %a [1] {strides = array<i64: 1, 1>, dilations = array<i64: 1>, low = #graph.dims<[0]>, high = #graph.dims<[0]>} : (!graph.tensor<f32[1, 1, 4]>) -> !graph.tensor<f32[1, 1, 4]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[1, 1, 4]>) {
  // expected-error @below {{needs positive windows, strides and dilations}}
  %0 = graph.pool max %a [1] {strides = array<i64: 0>, dilations = array<i64: 1>, low = #graph.dims<[0]>, high = #graph.dims<[0]>} : (!graph.tensor<f32[1, 1, 4]>) -> !graph.tensor<f32[1, 1, 4]>
  return
}

// -----

func.func @f(%a: !graph.tensor<f32[1, 1, 4]>) {
  // expected-error @below {{has a window larger than its padded input}}
  %0 = graph.pool max %a [5] {strides = array<i64: 1>, dilations = array<i64: 1>, low = #graph.dims<[0]>, high = #graph.dims<[0]>} : (!graph.tensor<f32[1, 1, 4]>) -> !graph.tensor<f32[1, 1, 0]>
  return
}

// -----

!t = !graph.tensor<f32[4]>

func.func @f(%x: !t) {
  // expected-error @below {{has other operand or result types than its body}}
  %0 = graph.fusion(%x) : (!t) -> !graph.tensor<f64[4]> {
  ^bb0(%a: !t):
    graph.yield %a : !t
  }
  return
}

// -----

!t = !graph.tensor<f32[4]>

func.func @f(%x: !t) {
  // expected-error @below {{needs a result}}
  graph.fusion(%x) : (!t) -> () {
  ^bb0(%a: !t):
    "graph.yield"() : () -> ()
  }
  return
}

// -----

!t = !graph.tensor<f32[4]>

func.func @f(%x: !t) {
  %0 = graph.fusion(%x) : (!t) -> !t {
  ^bb0(%a: !t):
    // expected-error @below {{cannot be fused}}
    %r = graph.reshape %a : (!t) -> !t
    graph.yield %r : !t
  }
  return
}

// -----

!t = !graph.tensor<f32[4]>

func.func @f(%x: !t) {
  %0 = graph.fusion(%x) : (!t) -> !t {
  ^bb0(%a: !t):
    %s = graph.softmax %a : (!t) -> !t
    // expected-error @below {{is a second anchor in one fused body}}
    %c = graph.cumsum %a : (!t) -> !t
    graph.yield %c : !t
  }
  return
}

// -----

!t = !graph.tensor<f32[4]>

func.func @f(%x: !t) {
  %0 = graph.fusion(%x) : (!t) -> !t {
  ^bb0(%a: !t):
    // expected-error @below {{has another shape than the fused results}}
    %s = graph.reduce sum %a [0] : (!t) -> !graph.tensor<f32[1]>
    graph.yield %a : !t
  }
  return
}

// -----

!t = !graph.tensor<f32[4]>

func.func @f(%x: !t) {
  %0 = graph.fusion(%x) : (!t) -> !t {
  ^bb0(%a: !t):
    %n = graph.map neg %a : (!t) -> !t
    // expected-error @below {{is an anchor, so it reads only arguments}}
    %s = graph.softmax %n : (!t) -> !t
    graph.yield %s : !t
  }
  return
}
