// RUN: stagecut-opt --assign-placement="devices=2" --split-input-file --verify-diagnostics %s

!t = !graph.tensor<f32[4]>

func.func @backward(%x: !t) -> !t attributes {graph.shard_rules = ["pooler=0:0"]} {
  // expected-note @below {{stage 1 comes from the annotation of 'a' in module 'encoder'; set its stage to -1 to let the compiler choose}}
  %0 = graph.softmax %x {placement = #graph.placement<index = 1, stage = 1>, origins = [#graph.origin<"a", "Softmax", "encoder">]} : (!t) -> !t
  // expected-error @below {{'b' in module 'pooler' (device 0, stage 0) reads the result of 'a' in module 'encoder' (device 1, stage 1)}}
  // expected-note @below {{data flows only to the same or a later stage}}
  // expected-note @below {{stage 0 comes from --shard 'pooler=0:0'; use 'pooler=0' to let the compiler choose}}
  %1 = graph.softmax %0 {placement = #graph.placement<index = 0, stage = 0>, origins = [#graph.origin<"b", "Softmax", "pooler">]} : (!t) -> !t
  return %1 : !t
}

// -----

!t = !graph.tensor<f32[4]>

func.func @backward_through_free_ops(%x: !t) -> !t {
  // expected-note @below {{stage 5 comes from}}
  %0 = graph.softmax %x {placement = #graph.placement<index = -1, stage = 5>} : (!t) -> !t
  %1 = graph.map neg %0 : (!t) -> !t
  // expected-error @below {{'graph.cumsum' (stage 4) depends on the result of 'graph.softmax' (stage 5)}}
  // expected-note @below {{data flows}}
  // expected-note @below {{stage 4 comes from}}
  %2 = graph.cumsum %1 {placement = #graph.placement<index = -1, stage = 4>} : (!t) -> !t
  return %2 : !t
}

// -----

!t = !graph.tensor<f32[4]>

func.func @stage_on_two_devices(%x: !t) -> (!t, !t) {
  // expected-note @below {{stage 3 comes from}}
  %0 = graph.softmax %x {placement = #graph.placement<index = 0, stage = 3>} : (!t) -> !t
  // expected-error @below {{'graph.cumsum' (device 1, stage 3) and 'graph.softmax' (device 0, stage 3) put one stage on two devices}}
  // expected-note @below {{a stage lives on one device}}
  // expected-note @below {{stage 3 comes from}}
  %1 = graph.cumsum %x {placement = #graph.placement<index = 1, stage = 3>} : (!t) -> !t
  return %0, %1 : !t, !t
}

// -----

!t = !graph.tensor<f32[4]>

func.func @no_number_between(%x: !t) -> !t {
  // expected-note @below {{stage 0 comes from}}
  %0 = graph.softmax %x {placement = #graph.placement<index = 0, stage = 0>} : (!t) -> !t
  // expected-error @below {{no stage number is free for 'graph.map' (device 1), which has to run after 'graph.softmax' (device 0, stage 0) and before 'graph.cumsum' (device 0, stage 1)}}
  // expected-note @below {{raise the later ones to make room}}
  // expected-note @below {{device 1 comes from}}
  %1 = graph.map neg %0 {placement = #graph.placement<index = 1, stage = -1>} : (!t) -> !t
  // expected-note @below {{stage 1 comes from}}
  %2 = graph.cumsum %1 {placement = #graph.placement<index = 0, stage = 1>} : (!t) -> !t
  return %2 : !t
}

// -----

!t = !graph.tensor<f32[4]>

func.func @no_number_after(%x: !t) -> !t {
  // expected-note @below {{stage 2147483647 comes from}}
  %0 = graph.softmax %x {placement = #graph.placement<index = 0, stage = 2147483647>} : (!t) -> !t
  // expected-error @below {{no stage number is free for 'graph.map' (device 1), which has to run after 'graph.softmax'}}
  // expected-note @below {{lower them to make room}}
  // expected-note @below {{device 1 comes from}}
  %1 = graph.map neg %0 {placement = #graph.placement<index = 1, stage = -1>} : (!t) -> !t
  return %1 : !t
}

// -----

!t = !graph.tensor<f32[4]>

func.func @out_of_range(%x: !t) -> !t attributes {graph.shard_rules = ["head=2:1"]} {
  // expected-error @below {{'a' in module 'head.fc' (device 2, stage 1) is out of range: there are 2 devices}}
  // expected-note @below {{use a lower index, or --devices 3}}
  // expected-note @below {{device 2 comes from --shard 'head=2:1'; use 'head=-1:1' to let the compiler choose}}
  %0 = graph.softmax %x {placement = #graph.placement<index = 2, stage = 1>, origins = [#graph.origin<"a", "Softmax", "head.fc">]} : (!t) -> !t
  return %0 : !t
}

// -----

!t = !graph.tensor<f32[4]>

func.func @foreign_op(%x: !t) -> !t {
  // expected-error @below {{cannot be placed: it is not a graph op}}
  %0 = call @foreign_op(%x) : (!t) -> !t
  return %0 : !t
}
