// RUN: stagecut-opt --apply-shard-rules="rule=enc.layer.1=1" %s | FileCheck %s --check-prefix=WHOLE
// RUN: stagecut-opt --apply-shard-rules="rule=enc.layer.{2..10}=1:4" %s | FileCheck %s --check-prefix=RANGE
// RUN: stagecut-opt --apply-shard-rules="rule=*=0,*.fc=1,enc.layer.{7,10}=-1:2" %s | FileCheck %s --check-prefix=LATER
// RUN: stagecut-opt --apply-shard-rules="rule={ /head[0]=x = 1 : 3 }" %s | FileCheck %s --check-prefix=NODE
// RUN: stagecut-opt --apply-shard-rules="rule=table=1" %s | FileCheck %s --check-prefix=UNPLACED
// RUN: not stagecut-opt --apply-shard-rules="rule=layer.1=0,enc.layr.10=0,enc.layer.{3..9}=0" %s 2>&1 | FileCheck %s --check-prefix=NOTHING
// RUN: not stagecut-opt --apply-shard-rules="rule=enc,=1,enc=gpu,enc=0:,enc=-2,enc.{3..1}=0,enc.{1-3}=0" %s 2>&1 | FileCheck %s --check-prefix=BAD
// RUN: not stagecut-opt --apply-shard-rules="rule=enc=0:1,head=1:0" --assign-placement="devices=2" %s 2>&1 | FileCheck %s --check-prefix=SOURCE

// WHOLE: "n1"{{.*}}<index = 1, stage = -1>
// WHOLE-NOT: <index = 1

// RANGE-NOT: <index = 1
// RANGE: "n2"{{.*}}<index = 1, stage = 4>
// RANGE: "n10"{{.*}}<index = 1, stage = 4>
// RANGE-NOT: <index = 1

// A rule gives both fields, whatever the model said.
// LATER: "n1"{{.*}}<index = 1, stage = -1>
// LATER: "n2"{{.*}}<index = 0, stage = -1>
// LATER: "n10"{{.*}}<index = -1, stage = 2>
// LATER: "head"{{.*}}<index = 0, stage = -1>

// NODE: "head"{{.*}}<index = 1, stage = 3>

// UNPLACED: graph.shard_rules = ["table=1"]
// UNPLACED-NOT: <index = 1

// NOTHING: error: --shard 'layer.1=0' matches no module or node
// NOTHING: note: the nearest are 'enc.layer.1',
// NOTHING: error: --shard 'enc.layr.10=0' matches no
// NOTHING: note: the nearest are 'enc.layer.10',
// NOTHING: error: --shard 'enc.layer.{3..9}=0' matches no

// BAD: error: invalid --shard 'enc': write PATTERN=INDEX or PATTERN=INDEX:STAGE
// BAD: error: invalid --shard '=1': write PATTERN=INDEX
// BAD: error: invalid --shard 'enc=gpu': the device index is 'gpu'; give a number
// BAD: error: invalid --shard 'enc=0:': the stage is missing
// BAD: error: invalid --shard 'enc=-2': the device index is '-2'
// BAD: error: invalid --shard 'enc.{3..1}=0': the range '{3..1}' is empty
// BAD: error: invalid --shard 'enc.{1-3}=0': '{1-3}' is neither a range

// SOURCE: error: '/head[0]=x' in module 'head' (device 1, stage 0) reads the result of 'n10' in module 'enc.layer.10.fc' (device 0, stage 1)
// SOURCE: note: stage 0 comes from --shard 'head=1:0'; use 'head=1' to let the compiler choose
// SOURCE: note: stage 1 comes from --shard 'enc=0:1'; use 'enc=0' to let the compiler choose

!t = !graph.tensor<f32[4, 4]>

func.func @main(%x: !t) -> !t {
  %w = graph.weight "w" from "w.bin" at 0 : !t
  %wt = graph.transpose %w [1, 0] {origins = [#graph.origin<"t", "Transpose", "table">]} : (!t) -> !t
  %0 = graph.matmul %x, %wt {origins = [#graph.origin<"n1", "MatMul", "enc.layer.1.fc">]} : (!t, !t) -> !t
  %1 = graph.softmax %0 {origins = [#graph.origin<"n2", "Softmax", "enc.layer.2">]} : (!t) -> !t
  %2 = graph.matmul %1, %wt {origins = [#graph.origin<"n10", "MatMul", "enc.layer.10.fc">]} : (!t, !t) -> !t
  %3 = graph.softmax %2 {origins = [#graph.origin<"/head[0]=x", "Softmax", "head">], placement = #graph.placement<index = 0, stage = 9>} : (!t) -> !t
  return %3 : !t
}
