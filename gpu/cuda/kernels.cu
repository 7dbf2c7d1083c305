#include "gpu/kernels/dkema.h"
#include "gpu/kernels/ecdsa.h"
#include "gpu/kernels/rapid.h"
