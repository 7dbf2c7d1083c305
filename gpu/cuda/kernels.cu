#include "gpu/kernels/p256_verify.h"
