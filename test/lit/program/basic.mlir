// RUN: stagecut-opt %s | stagecut-opt | FileCheck %s

!t = !graph.tensor<f32["n{1..8}", 4]>

// CHECK: program.function @main
program.function @main {
  // CHECK: program.channel @x input "x:0" : !graph.tensor<f32["n{1..8}", 4]>
  program.channel @x input "x:0" : !t
  // CHECK: program.channel @cut :
  program.channel @cut : !t
  // CHECK: program.channel @y output "y"
  program.channel @y output "y" : !t
  graph.require at_most <["n{1..8}", 6]> "the table has six rows"
}

// CHECK: program.device 0
program.device 0 {
  program.stage 0 {
    // CHECK: %[[X:.*]] = program.receive @x : !graph.tensor
    %x = program.receive @x : !t
    // CHECK: program.send %[[X]] to @cut
    program.send %x to @cut : !t
  }
}

// CHECK: program.device 1 attributes {scratch_bytes = 64
program.device 1 attributes {scratch_bytes = 64 : i64} {
  // CHECK: program.kernel @product packed
  program.kernel @product packed attributes {
      strides = [#graph.dims<[4, 1]>, #graph.dims<[4, 1]>, #graph.dims<[4, 1]>],
      tile_rows = 6 : i64, tile_columns = 16 : i64} {
  ^bb0(%a: !t, %b: !graph.tensor<f32[4, 4]>):
    %0 = graph.matmul %a, %b : (!t, !graph.tensor<f32[4, 4]>) -> !t
    graph.yield %0 : !t
  }
  // CHECK: program.stage 5
  program.stage 5 {
    %x = program.receive @cut : !program.buffer
    // CHECK: program.weight f32 [4, 4] at 0 {{.*}}panel = 16
    %w = program.weight f32 [4, 4] at 0 {file = "w", offset = 8 : i64, strides = array<i64: 1, 4>, panel = 16 : i64}
    // CHECK: %[[Y:.*]] = program.alloc 128
    %y = program.alloc 128
    // CHECK: program.call serial @product({{.*}}) into(%[[Y]]) offsets <[0, 0, 0]>
    program.call serial @product(%x, %w) into(%y) offsets <[0, 0, 0]> {flops = 256.0, seconds = 0.0}
    // CHECK: program.barrier
    program.barrier
    program.send %y to @y : !program.buffer
  }
}
