// RUN: echo '{"nodes": [{"name": "b", "index": 0, "stage": 4}, {"name": "view", "index": 1}, {"name": "gone"}]}' > %t.json
// RUN: stagecut-opt --apply-plan="file=%t.json" %s | FileCheck %s --check-prefix=EARLY
// RUN: stagecut-opt --apply-plan="file=%t.json" --assign-placement="devices=2" %s | FileCheck %s --check-prefix=LATE
// RUN: not stagecut-opt --apply-plan="file=%t.json" --apply-shard-rules="rule=a=1:5" --assign-placement="devices=2" %s 2>&1 | FileCheck %s --check-prefix=SOURCE

// The entry replaces the view's annotation, but pins it only later.
// EARLY: graph.transpose
// EARLY-NOT: placement
// EARLY: graph.matmul {{.*}}"b"{{.*}}<index = 0, stage = 4>

// LATE-NOT: graph.plan
// LATE: graph.transpose {{.*}}<index = 1,
// LATE: graph.matmul {{.*}}"b"{{.*}}<index = 0, stage = 4>

// SOURCE: note: stage 4 comes from the entry for 'b' in the plan file
// SOURCE: note: stage 5 comes from --shard 'a=1:5'

!t = !graph.tensor<f32[4, 4]>

func.func @main(%x: !t) -> !t attributes {graph.erased_nodes = [#graph.origin<"gone", "Dropout", "">]} {
  %0 = graph.matmul %x, %x {origins = [#graph.origin<"a", "MatMul", "">]} : (!t, !t) -> !t
  %1 = graph.transpose %0 [1, 0] {origins = [#graph.origin<"view", "Transpose", "">], placement = #graph.placement<index = 0, stage = 9>} : (!t) -> !t
  %2 = graph.matmul %1, %x {origins = [#graph.origin<"b", "MatMul", "">]} : (!t, !t) -> !t
  return %2 : !t
}
