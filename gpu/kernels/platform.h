// The kernels are written once, in the C that CUDA, OpenCL 1.2 and C++ have in common. This file and
// carry.h hold all that differs between the three.
#ifndef V2XAUTH_KERNELS_PLATFORM_H
#define V2XAUTH_KERNELS_PLATFORM_H

#if defined(__OPENCL_VERSION__)

typedef uint u32;
typedef ulong u64;
#define GLOBAL __global
#define FUNCTION static inline
#define INLINED_FUNCTION FUNCTION
#define KERNEL __kernel void
#define ROOMY_KERNEL KERNEL
#if defined(SAMPLED_WORK_ITEMS)
// A simulator has time for only a few work items. The rest get an index out of range, and return.
#define WORK_ITEM (get_global_id(0) < SAMPLED_WORK_ITEMS ? (u32)get_global_id(0) : 0xffffffU)
#else
#define WORK_ITEM ((u32)get_global_id(0))
#endif
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

#else

#include <stdint.h>
typedef uint32_t u32;
typedef uint64_t u64;
#define GLOBAL

#if defined(__CUDACC__)
// With everything inlined and every index constant, all numbers live in registers.
#define FUNCTION static __device__ __forceinline__
#define INLINED_FUNCTION FUNCTION
#define KERNEL extern "C" __global__ void __launch_bounds__(WORK_GROUP_SIZE)
// For a kernel in which the assembler would otherwise spill registers to fit one more work group.
#define ROOMY_KERNEL extern "C" __global__ void __launch_bounds__(WORK_GROUP_SIZE, 1)
#define WORK_ITEM (blockIdx.x * blockDim.x + threadIdx.x)
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#else
#define FUNCTION static inline
// For a function that is slow unless its arguments are constants.
#define INLINED_FUNCTION [[gnu::always_inline]] FUNCTION
#define KERNEL static inline void
#define ROOMY_KERNEL KERNEL
#define WORK_ITEM host_work_item
#define UNROLL _Pragma("GCC unroll 16")
#define NO_UNROLL
#endif

#endif
#endif
