// RUN: stagecut-opt %s --cut-batch="devices=2" | FileCheck %s
// RUN: stagecut-opt %s --cut-batch="devices=2" --cut-batch="devices=8" | FileCheck %s --check-prefix=TWICE
// RUN: stagecut-opt %s --cut-batch | FileCheck %s --check-prefix=ONE
// RUN: stagecut-opt %s --cut-batch="devices=2 rows=0" | FileCheck %s --check-prefix=OFF

// CHECK-LABEL: @large
// CHECK-SAME: piece = "{{2|4}}"
// TWICE: @large{{.*}}batch = "32"{{.*}}piece = "{{2|4}}"
// ONE: @large{{.*}}graph.uncut = "there is only one device"
// OFF: @large{{.*}}graph.uncut = "--microbatch is off"
func.func @large(%x: !graph.tensor<f32[32, 512, 1024]>, %w: !graph.tensor<f32[1024, 1024]>) -> !graph.tensor<f32[32, 512, 1024]> {
  %0 = graph.matmul %x, %w : (!graph.tensor<f32[32, 512, 1024]>, !graph.tensor<f32[1024, 1024]>) -> !graph.tensor<f32[32, 512, 1024]>
  return %0 : !graph.tensor<f32[32, 512, 1024]>
}

// CHECK-LABEL: @tiny
// CHECK-SAME: graph.uncut = "pieces would have too little work
func.func @tiny(%x: !graph.tensor<f32[32, 16]>, %w: !graph.tensor<f32[16, 16]>) -> !graph.tensor<f32[32, 16]> {
  %0 = graph.matmul %x, %w : (!graph.tensor<f32[32, 16]>, !graph.tensor<f32[16, 16]>) -> !graph.tensor<f32[32, 16]>
  return %0 : !graph.tensor<f32[32, 16]>
}

// Each piece would take as long as the batch, to read the weights.
// CHECK-LABEL: @mostly_weights
// CHECK-SAME: graph.uncut = "pieces would have too little work
func.func @mostly_weights(%x: !graph.tensor<f32[4, 8192]>, %w: !graph.tensor<f32[8192, 8192]>) -> !graph.tensor<f32[4, 8192]> {
  %0 = graph.matmul %x, %w : (!graph.tensor<f32[4, 8192]>, !graph.tensor<f32[8192, 8192]>) -> !graph.tensor<f32[4, 8192]>
  return %0 : !graph.tensor<f32[4, 8192]>
}

// CHECK-LABEL: @refused
// CHECK-SAME: graph.uncut = "'graph.cumsum' combines the rows of the batch"
func.func @refused(%x: !graph.tensor<f32[32]>) -> !graph.tensor<f32[32]> {
  %0 = graph.cumsum %x : (!graph.tensor<f32[32]>) -> !graph.tensor<f32[32]>
  return %0 : !graph.tensor<f32[32]>
}

// CHECK-LABEL: @single
// CHECK-SAME: graph.uncut = "no input has a batch on its first axis"
func.func @single(%x: !graph.tensor<f32[1, 32]>) -> !graph.tensor<f32[1, 32]> {
  return %x : !graph.tensor<f32[1, 32]>
}
