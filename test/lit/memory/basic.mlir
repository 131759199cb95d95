// RUN: stagecut-opt --plan-memory --insert-barriers %s | FileCheck %s

!t = !graph.tensor<f32[25]>
program.device 0 {
  program.kernel @copy vector attributes {strides = [#graph.dims<[1]>, #graph.dims<[1]>]} {
  ^bb0(%a: !t):
    graph.yield %a : !t
  }

  // The third buffer takes the first one's bytes, and the last lives in its slot.
  // CHECK-LABEL: program.stage 0
  // CHECK: program.weight f32 [25] at 0
  // CHECK: program.alloc 100 at 0
  // CHECK: program.barrier
  // CHECK: program.alloc 100 at 128
  // CHECK: program.barrier
  // CHECK: program.alloc 100 at 0
  // CHECK: program.barrier
  // CHECK: program.alloc 100{{$}}
  // CHECK-NOT: program.barrier
  program.stage 0 {
    %w = program.weight f32 [25] {file = "w", offset = 0 : i64, strides = array<i64: 1>}
    %0 = program.alloc 100
    program.call @copy(%w) into(%0) offsets <[0, 0]> {flops = 0.0, seconds = 0.0}
    %1 = program.alloc 100
    program.call @copy(%0) into(%1) offsets <[0, 0]> {flops = 0.0, seconds = 0.0}
    %2 = program.alloc 100
    program.call @copy(%1) into(%2) offsets <[0, 0]> {flops = 0.0, seconds = 0.0}
    %3 = program.alloc 100
    program.call @copy(%2) into(%3) offsets <[0, 0]> {flops = 0.0, seconds = 0.0}
    program.send %3 to @y : !program.buffer
  }

  // A recipe is stored once for the device. Neither independent calls nor those
  // of thread 0 alone need a barrier.
  // CHECK-LABEL: program.stage 1
  // CHECK: program.weight f32 [25] at 128
  // CHECK: program.weight f32 [25] at 0
  // CHECK-NOT: program.barrier
  program.stage 1 {
    %v = program.weight f32 [25] {file = "w", offset = 100 : i64, strides = array<i64: 1>}
    %w = program.weight f32 [25] {file = "w", offset = 0 : i64, strides = array<i64: 1>}
    %0 = program.alloc 100
    %1 = program.alloc 100
    %2 = program.alloc 100
    program.call @copy(%v) into(%0) offsets <[0, 0]> {flops = 0.0, seconds = 0.0}
    program.call serial @copy(%w) into(%1) offsets <[0, 0]> {flops = 0.0, seconds = 0.0}
    program.call serial @copy(%1) into(%2) offsets <[0, 0]> {flops = 0.0, seconds = 0.0}
  }

  // Only the reuse of bytes connects these calls.
  // CHECK-LABEL: program.stage 2
  // CHECK: program.alloc 100 at 0
  // CHECK: program.barrier
  // CHECK: program.alloc 100 at 0
  program.stage 2 {
    %x = program.receive @x : !program.buffer
    %0 = program.alloc 100
    program.call @copy(%x) into(%0) offsets <[0, 0]> {flops = 0.0, seconds = 0.0}
    %1 = program.alloc 100
    program.call @copy(%x) into(%1) offsets <[0, 0]> {flops = 0.0, seconds = 0.0}
  }
}
