// Kernels that the check of the compiler's report must refuse, when given few registers.
#include "gpu/kernels/field.h"

extern "C" __global__ void p256_spilling(Number* numbers) {
  Number held[6];
  UNROLL for (int i = 0; i < 6; ++i) held[i] = field_square(P256, numbers[6 * WORK_ITEM + i]);
  NO_UNROLL while (held[0].word[0] != 0) {
    UNROLL for (int i = 0; i < 6; ++i) held[i] = field_add(P256, held[i], held[(i + 1) % 6]);
  }
  UNROLL for (int i = 0; i < 6; ++i) numbers[6 * WORK_ITEM + i] = held[i];
}

// An array with an index that is not a constant cannot live in registers.
extern "C" __global__ void p256_indexing(u32* words) {
  u32 counts[256] = {};
  NO_UNROLL for (u32 i = 0; i < words[0]; ++i)++ counts[words[i] % 256];
  words[WORK_ITEM] = counts[WORK_ITEM % 256];
}

extern "C" __global__ void p256_frugal(u32* words) { ++words[WORK_ITEM]; }
