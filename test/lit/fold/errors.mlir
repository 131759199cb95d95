// RUN: stagecut-opt --fold-constants --verify-diagnostics %s

!t = !graph.tensor<f32[2]>
func.func @main() -> !t {
  // expected-error @below {{cannot read weights from 'missing.bin'}}
  %0 = graph.weight "w" from "missing.bin" at 0 : !t
  %1 = graph.map neg %0 : (!t) -> !t
  return %1 : !t
}
