// RUN: stagecut-opt %s --split-input-file --verify-diagnostics

program.function @main {
  // expected-error @below {{cannot be both an input and an output}}
  program.channel @x input "x" output "y" : !graph.tensor<f32[4]>
}

// -----

program.function @main {
  // expected-error @below {{has no sender}}
  program.channel @y output "y" : !graph.tensor<f32[4]>
}

// -----

program.function @main {}
// expected-error @below {{is out of order; expected device 0}}
program.device 1 {}

// -----

program.function @main {}
program.device 0 { program.stage 2 {} }
// expected-error @below {{repeats the stage number 2}}
program.device 1 { program.stage 2 {} }

// -----

program.function @main {}
program.device 0 {
  program.stage 0 {
    // expected-error @below {{names the unknown channel @x}}
    %x = program.receive @x : !program.buffer
  }
}

// -----

program.function @main { program.channel @x input "x" : !graph.tensor<f32[4]> }
program.device 0 {
  program.stage 0 {
    // expected-error @below {{has another type than @x, which carries f32[4]}}
    %x = program.receive @x : !graph.tensor<f32[5]>
  }
}

// -----

program.function @main { program.channel @back : !graph.tensor<f32[4]> }
program.device 0 {
  program.stage 1 {
    %0 = program.alloc 16
    program.send %0 to @back : !program.buffer
  }
  program.stage 0 {
    // expected-error @below {{reads @back, which no earlier stage sends}}
    %0 = program.receive @back : !program.buffer
  }
}

// -----

program.function @main { program.channel @x input "x" : !graph.tensor<f32[4]> }
program.device 0 {
  program.stage 0 {
    %0 = program.alloc 16
    // expected-error @below {{is a second sender on @x}}
    program.send %0 to @x : !program.buffer
  }
}

// -----

program.device 0 {
  program.stage 0 {
    %0 = program.receive @x : !program.buffer
    // expected-error @below {{needs a 'program.alloc' of its own}}
    program.send %0 to @y : !program.buffer
  }
}

// -----

!t = !graph.tensor<f32[4]>
program.device 0 {
  // expected-error @below {{needs a stride for each axis of each argument and result}}
  program.kernel @copy vector attributes {strides = [#graph.dims<[1]>]} {
  ^bb0(%a: !t):
    graph.yield %a : !t
  }
}

// -----

!t = !graph.tensor<f32[4]>
program.device 0 {
  // expected-error @below {{needs a contraction and a tile}}
  program.kernel @copy tiled attributes {strides = [#graph.dims<[1]>, #graph.dims<[1]>]} {
  ^bb0(%a: !t):
    graph.yield %a : !t
  }
}

// -----

!t = !graph.tensor<f32[1, 1]>
#s = #graph.dims<[0, 0]>
program.device 0 {
  // expected-error @below {{needs a convolution and a size for Winograd's algorithm}}
  program.kernel @k winograd attributes {strides = [#s, #s, #s], tile_rows = 1 : i64, tile_columns = 16 : i64} {
  ^bb0(%a: !t, %b: !t):
    %0 = graph.matmul %a, %b : (!t, !t) -> !t
    graph.yield %0 : !t
  }
}

// -----

program.device 0 {
  program.stage 0 {
    // expected-error @below {{needs either a value or a file}}
    %0 = program.weight f32 [4] {offset = 0 : i64, strides = array<i64: 1>}
  }
}

// -----

program.device 0 {
  program.stage 0 {
    // expected-error @below {{a size and a stride for each axis}}
    %0 = program.weight f32 [4] {file = "w", offset = 0 : i64, strides = array<i64>}
  }
}

// -----

program.device 0 {
  program.stage 0 {
    // expected-error @below {{packs only f32}}
    %0 = program.weight i64 [4] {file = "w", offset = 0 : i64, strides = array<i64: 1>, panel = 8 : i64}
  }
}

// -----

program.device 0 {
  program.stage 0 {
    // expected-error @below {{transforms only packed filters of 3 by 3}}
    %0 = program.weight f32 [4] {file = "w", offset = 0 : i64, strides = array<i64: 1>, panel = 8 : i64, winograd = 2 : i64}
  }
}

// -----

program.device 0 {
  program.stage 0 {
    // expected-error @below {{names the unknown kernel @k}}
    program.call @k() into() offsets <[]> {flops = 0.0, seconds = 0.0}
  }
}

// -----

!t = !graph.tensor<f32[4]>
program.device 0 {
  program.kernel @copy vector attributes {strides = [#graph.dims<[1]>, #graph.dims<[1]>]} {
  ^bb0(%a: !t):
    graph.yield %a : !t
  }
  program.stage 0 {
    %0 = program.alloc 16
    // expected-error @below {{needs a buffer and an offset for each argument and result of @copy}}
    program.call @copy() into(%0) offsets <[0]> {flops = 0.0, seconds = 0.0}
  }
}

// -----

!t = !graph.tensor<f32[4]>
program.device 0 {
  program.kernel @copy vector attributes {strides = [#graph.dims<[1]>, #graph.dims<[1]>]} {
  ^bb0(%a: !t):
    graph.yield %a : !t
  }
  program.stage 0 {
    %0 = program.receive @x : !program.buffer
    // expected-error @below {{writes to a buffer that is only for reading}}
    program.call @copy(%0) into(%0) offsets <[0, 0]> {flops = 0.0, seconds = 0.0}
  }
}
