// Two kernels that differ only in the number of P-256 field multiplications.
#include "gpu/kernels/field.h"

template <int Times>
FUNCTION void multiply_repeatedly(Number* numbers) {
  Number older = numbers[2 * WORK_ITEM];
  Number newer = numbers[2 * WORK_ITEM + 1];
  UNROLL for (int i = 0; i < Times; ++i) {
    const Number product = field_multiply(P256, older, newer);
    older = newer;
    newer = product;
  }
  numbers[2 * WORK_ITEM] = newer;
}

KERNEL multiply_2_times(Number* numbers) { multiply_repeatedly<2>(numbers); }
KERNEL multiply_10_times(Number* numbers) { multiply_repeatedly<10>(numbers); }
