#include "crypto/processor.hpp"

#include <cstdlib>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace v2xauth::crypto {
namespace {

Processor examine() {
  Processor processor;
#if defined(__x86_64__)
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx);
  processor.has_sha256 = (ebx & bit_SHA) != 0 && __builtin_cpu_supports("sse4.1");
  if ((ebx & bit_BMI2) == 0 || (ebx & bit_ADX) == 0) return processor;
  processor.instructions.push_back(Instructions::mulx);
  // Unlike cpuid, __builtin_cpu_supports also checks that the operating system saves the registers.
  if (!__builtin_cpu_supports("avx2")) return processor;
  processor.instructions.push_back(Instructions::avx2);
  processor.has_avx512 = __builtin_cpu_supports("avx512f");
  if (__builtin_cpu_supports("avx512ifma") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vbmi"))
    processor.instructions.push_back(Instructions::ifma);
#elif defined(__aarch64__)
  processor.instructions.push_back(Instructions::aarch64);
  processor.instructions.push_back(Instructions::neon);
  processor.has_sha256 = (getauxval(AT_HWCAP) & HWCAP_SHA2) != 0;
#endif
  return processor;
}

Processor limited(Processor processor) {
  const char* const widest = secure_getenv("V2XAUTH_INSTRUCTIONS");
  if (widest == nullptr) return processor;
  const auto found = std::ranges::find(processor.instructions, widest, key_of);
  if (found == processor.instructions.end()) return processor;
  processor.instructions.erase(found + 1, processor.instructions.end());
  processor.has_avx512 = processor.has(Instructions::ifma);
  return processor;
}

}  // namespace

const Processor& this_processor() {
  static const Processor processor = limited(examine());
  return processor;
}

}  // namespace v2xauth::crypto
