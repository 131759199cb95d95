#include "passes/target/Target.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/TargetParser/AArch64TargetParser.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/TargetParser/X86TargetParser.h"

#include <unistd.h>

namespace stagecut {

/// Best first, with the cache sizes that are usual for each.
static SmallVector<Target> getInstructionSets() {
  constexpr int64_t kib = 1024;
  SmallVector<StringRef> sse4{"sse4.2", "popcnt"};
  SmallVector<StringRef> avx2 = sse4;
  avx2.append({"avx", "avx2", "fma", "f16c", "bmi", "bmi2"});
  SmallVector<StringRef> avx512 = avx2;
  avx512.append({"avx512f", "avx512vl", "avx512bw", "avx512dq"});
  return {{"avx512", "x86_64", avx512, 64, 32, true, 32 * kib, 1024 * kib},
          {"avx2", "x86_64", avx2, 32, 16, true, 32 * kib, 512 * kib},
          {"sse4", "x86_64", sse4, 16, 16, false, 32 * kib, 256 * kib},
          {"neon", "aarch64", {"neon"}, 16, 32, true, 64 * kib, 1024 * kib}};
}

static bool runsOnHost(const Target &target) {
  static const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  return llvm::Triple(llvm::sys::getProcessTriple()).getArchName() ==
             target.architecture &&
         llvm::all_of(target.features,
                      [](StringRef name) { return features.lookup(name); });
}

/// For a processor by LLVM's name for it, such as "znver3" or "neoverse-v1".
static bool runsOn(const Target &target, StringRef processor) {
  if (target.architecture == "aarch64")
    return processor != "generic" && llvm::AArch64::parseCpu(processor);
  if (llvm::X86::parseArchX86(processor, /*Only64Bit=*/true) ==
      llvm::X86::CK_None)
    return false;
  SmallVector<StringRef> listed;
  llvm::X86::getFeaturesForCPU(processor, listed);
  llvm::StringMap<bool> features;
  for (StringRef name : listed) {
    features[name] = true;
    llvm::X86::updateImpliedFeatures(name, /*Enabled=*/true, features);
  }
  return llvm::all_of(target.features,
                      [&](StringRef name) { return features.lookup(name); });
}

FailureOr<Target> Target::lookUp(StringRef name, Location location) {
  SmallVector<Target> targets = getInstructionSets();
  for (Target &target : targets) {
    if (name == target.name)
      return target;
    if (runsOn(target, name)) {
      target.tuning = name;
      return target;
    }
    if (name != "host" || !runsOnHost(target))
      continue;
    target.tuning = llvm::sys::getHostCPUName();
    // The C library gives 0 where the processor does not say.
    if (int64_t bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0)
      target.l1Bytes = bytes;
    if (int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
      target.l2Bytes = bytes;
    return target;
  }
  InFlightDiagnostic error = emitError(location);
  error << "cannot generate code for the target '" << name
        << "'; the targets are host";
  for (const Target &target : targets)
    error << ", " << target.name;
  return error << ", and LLVM's names for processors that have one of these, "
                  "such as znver3";
}

} // namespace stagecut
