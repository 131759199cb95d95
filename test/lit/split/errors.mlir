// RUN: stagecut-opt --split-stages --split-input-file --verify-diagnostics %s

!t = !graph.tensor<f32[4]>
func.func @main(%x: !t) -> !t {
  // expected-error @below {{has no device or no stage}}
  %0 = graph.map neg %x {placement = #graph.placement<index = 0>} : (!t) -> !t
  return %0 : !t
}

// -----

!t = !graph.tensor<f32[4]>
func.func @main(%x: !t) -> !t {
  %0 = graph.map neg %x {placement = #graph.placement<index = 0, stage = 0>} : (!t) -> !t
  // expected-error @below {{puts stage 0 on a second device}}
  %1 = graph.map neg %0 {placement = #graph.placement<index = 1, stage = 0>} : (!t) -> !t
  return %1 : !t
}

// -----

func.func @main(%x: !graph.tensor<f32["n{1..4}"]>) {
  // expected-error @below {{uses n{1..9}, which with these bounds is not an axis of an input}}
  %0 = graph.iota : !graph.tensor<i64["n{1..9}"]>
  return
}

// -----

// expected-error @below {{expected one function, of one block, on graph tensors}}
module {
  func.func @main(%x: f32) { return }
}
