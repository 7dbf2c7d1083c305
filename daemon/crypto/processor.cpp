#include "crypto/processor.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace v2xauth::crypto {
namespace {

Processor examine() {
  Processor processor;
#if defined(__x86_64__)
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx);
  processor.has_mulx_and_adx = (ebx & bit_BMI2) != 0 && (ebx & bit_ADX) != 0;
#endif
  return processor;
}

}  // namespace

const Processor& this_processor() {
  static const Processor processor = examine();
  return processor;
}

}  // namespace v2xauth::crypto
