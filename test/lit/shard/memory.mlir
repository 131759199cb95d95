// RUN: stagecut-opt --assign-placement="devices=2 target=avx2" %s | FileCheck %s --check-prefix=FREE
// RUN: stagecut-opt --assign-placement="devices=2 target=avx2 memory=6000000" %s | FileCheck %s --check-prefix=TIGHT
// RUN: not stagecut-opt --assign-placement="devices=1 memory=6000000" %s 2>&1 | FileCheck %s --check-prefix=FEW
// RUN: not stagecut-opt --assign-placement="devices=2 memory=1000000" %s 2>&1 | FileCheck %s --check-prefix=NEVER
// RUN: not stagecut-opt --assign-placement="memory=-1" %s 2>&1 | FileCheck %s --check-prefix=NEGATIVE
// RUN: not stagecut-opt --assign-placement="devices=1025" %s 2>&1 | FileCheck %s --check-prefix=MANY

!ids = !graph.tensor<i64[64]>
!table = !graph.tensor<f32[16384, 64]>
!t = !graph.tensor<f32[64, 64]>

// Lookups are quick but their tables take 4 MiB each.
// FREE-COUNT-3: graph.gather {{.*}}<index = 0
// FREE: graph.matmul {{.*}}<index = 1

// The first table is read twice, and counts once.
// TIGHT: graph.gather {{.*}}<index = [[A:.]],
// TIGHT: graph.gather {{.*}}<index = [[A]],
// TIGHT-NOT: graph.gather {{.*}}<index = [[A]],

// FEW: error: the model does not fit: device 0 needs {{[0-9]+}} bytes (8.1 MiB) and has 6000000 bytes (5.7 MiB)
// FEW: note: in the best cut found, the device holds 8388608 bytes (8.0 MiB) of weights
// FEW: note: raise --memory to {{[0-9]+}}, add devices

// NEVER: error: the model does not fit{{.*}}'graph.gather' alone needs {{[0-9]+}} bytes (4.0 MiB)
// NEVER: note: raise --memory{{.*}}more devices cannot help

// NEGATIVE: error: the memory of a device is a number of bytes, or 0 for no limit, not -1
// MANY: error: the number of devices is from 1 to 1024, not 1025
func.func @tables(%i: !ids, %j: !ids) -> !t {
  %first = graph.weight "first" from "w.bin" at 0 : !table
  %second = graph.weight "second" from "w.bin" at 4194304 : !table
  %0 = graph.gather %first[%i] axis 0 : (!table, !ids) -> !t
  %1 = graph.gather %first[%j] axis 0 : (!table, !ids) -> !t
  %2 = graph.map add %0, %1 : (!t, !t) -> !t
  %3 = graph.gather %second[%i] axis 0 : (!table, !ids) -> !t
  %4 = graph.map add %2, %3 : (!t, !t) -> !t
  %5 = graph.matmul %4, %4 : (!t, !t) -> !t
  return %5 : !t
}
