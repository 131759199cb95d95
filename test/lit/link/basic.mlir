// DEFINE: %{target} = avx512
// DEFINE: %{link} = stagecut-opt %s -o /dev/null --assign-placement=devices=2 --fuse --split-stages=devices=2 --lower-to-calls=target=%{target} --plan-memory --insert-barriers --generate-kernels=target=%{target} --link-artifact="output=%t.cut target=%{target}"
// RUN: rm -rf %t.cut && %{link}
// RUN: ls %t.cut | FileCheck %s --check-prefix=FILES --match-full-lines --implicit-check-not='{{.}}'
// RUN: llvm-readelf --dynamic --dyn-symbols %t.cut/device1.so | FileCheck %s --check-prefix=ELF
// RUN: llvm-objdump -d %t.cut/device0.so | FileCheck %s --check-prefix=AVX512
// REDEFINE: %{target} = neon
// RUN: %{link}
// RUN: llvm-objdump -d %t.cut/device0.so | FileCheck %s --check-prefix=NEON

// FILES: device0.so
// FILES: device0.weights
// FILES: device1.so
// FILES: device1.weights
// FILES: manifest.pb

// ELF: NEEDED{{.*}}libm.so.6
// ELF-NOT: matmul
// ELF: GLOBAL{{.*}}stagecut_stage1

// AVX512: vfmadd231ps {{.*}}%zmm
// NEON: fmla {{.*}}.4s

!t = !graph.tensor<f32[64, 64]>
func.func @main(%x: !t) -> !t {
  %w = graph.constant dense<0.5> : tensor<f32> -> !t
  %0 = graph.matmul %x, %w : (!t, !t) -> !t
  %1 = graph.matmul %0, %w : (!t, !t) -> !t
  return %1 : !t
}
