// RUN: stagecut-opt --split-stages="devices=3" --split-input-file %s | FileCheck %s

!t = !graph.tensor<f32[4]>
#first = #graph.placement<index = 0, stage = 0>
#second = #graph.placement<index = 1, stage = 2>
#third = #graph.placement<index = 0, stage = 5>

// %0 skips a stage, and the weight is on both devices.
// CHECK-LABEL: program.function @there_and_back
// CHECK: program.channel @[[X:.*]] input "x"
// CHECK: program.channel @[[Y:.*]] output "y"
// CHECK: program.device 0
// CHECK:   program.stage 0
// CHECK:     program.receive @[[X]]
// CHECK:     graph.weight "w"
// CHECK:     program.send %{{.*}} to @[[SKIP:.*]] :
// CHECK:   program.stage 5
// CHECK:     program.receive @[[SKIP]]
// CHECK:     program.send %{{.*}} to @[[Y]]
// CHECK: program.device 1
// CHECK:   program.stage 2
// CHECK:     program.receive @[[SKIP]]
// CHECK:     graph.weight "w"
// CHECK: program.device 2 {
// CHECK-NEXT: }
func.func @there_and_back(%x: !t {graph.name = "x"}) -> (!t {graph.name = "y"}) {
  %w = graph.weight "w" from "w.bin" at 0 : !t
  %0 = graph.map add %x, %w {placement = #first} : (!t, !t) -> !t
  %1 = graph.map mul %0, %w {placement = #second} : (!t, !t) -> !t
  %2 = graph.map sub %0, %1 {placement = #third} : (!t, !t) -> !t
  return %2 : !t
}

// -----

!t = !graph.tensor<f32[4]>
!wide = !graph.tensor<f32[100, 4]>

// CHECK-LABEL: program.function @broadcast_after_the_cut
// CHECK: program.stage 1
// CHECK-NEXT: program.receive {{.*}} : !graph.tensor<f32[4]>
// CHECK-NEXT: graph.broadcast
func.func @broadcast_after_the_cut(%x: !t) -> !wide {
  %0 = graph.map neg %x {placement = #graph.placement<index = 0, stage = 0>} : (!t) -> !t
  %1 = graph.broadcast %0 {placement = #graph.placement<index = 0, stage = 0>} : (!t) -> !wide
  %2 = graph.softmax %1 {placement = #graph.placement<index = 1, stage = 1>} : (!wide) -> !wide
  return %2 : !wide
}

// -----

!t = !graph.tensor<f32[4]>

// CHECK-LABEL: program.function @nothing_to_place
// CHECK: program.channel @[[A:.*]] output "output0"
// CHECK: program.channel @[[B:.*]] output "output1"
// CHECK: %[[X:.*]] = program.receive
// CHECK: program.send %[[X]] to @[[A]]
// CHECK: program.send %[[X]] to @[[B]]
func.func @nothing_to_place(%x: !t) -> (!t, !t) {
  return %x, %x : !t, !t
}
