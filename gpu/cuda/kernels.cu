#include "gpu/kernels/ecdsa.h"
