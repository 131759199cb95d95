// Whether this processor can run an artifact's code.

#include "runtime/cpu/Features.h"

#include "runtime/Failure.h"

#include <map>

namespace stagecut::runtime::cpu {

using FeatureTable = std::map<std::string, bool>;

#if defined(__x86_64__)
static constexpr const char *architecture = "x86_64";

static FeatureTable hostFeatures() {
  // The builtin takes only literals. It also asks whether the operating system
  // saves the registers.
#define FEATURE(name) {name, __builtin_cpu_supports(name) != 0}
  return {FEATURE("sse4.2"),   FEATURE("popcnt"),   FEATURE("avx"),
          FEATURE("avx2"),     FEATURE("fma"),      FEATURE("f16c"),
          FEATURE("bmi"),      FEATURE("bmi2"),     FEATURE("avx512f"),
          FEATURE("avx512vl"), FEATURE("avx512bw"), FEATURE("avx512dq")};
#undef FEATURE
}
#elif defined(__aarch64__)
static constexpr const char *architecture = "aarch64";

/// Linux's calling convention for AArch64 already needs NEON.
static FeatureTable hostFeatures() { return {{"neon", true}}; }
#else
#error "stagecut runs on x86_64 and aarch64"
#endif

void checkTarget(const format::Target &target) {
  auto refuse = [&](const auto &...reason) {
    return format::Error(concat("the artifact was compiled for '",
                                target.name(), "', and needs ", reason...,
                                "; compile the model on this machine, or with "
                                "a --target that suits it"));
  };
  if (target.architecture() != architecture)
    throw refuse("the architecture ", target.architecture(),
                 ", but this processor is ", architecture);

  FeatureTable host = hostFeatures();
  std::string missing;
  for (const std::string &feature : target.features()) {
    auto found = host.find(feature);
    if (found == host.end())
      throw refuse("the feature '", feature,
                   "', which this stagecut does not know");
    if (!found->second)
      missing += (missing.empty() ? "" : ", ") + feature;
  }
  if (!missing.empty())
    throw refuse(missing, ", which this processor lacks");
}

} // namespace stagecut::runtime::cpu
