#pragma once

#include <cstddef>

/// Both functions below change the allocator's settings for the whole process, so the library must not call
/// them.
namespace v2xauth {

/// Has all threads allocate from one heap. Any thread may work on any partition, so heaps of their own would
/// each keep the gaps that others cannot fill. Threads seldom wait for the heap, since a usual frame
/// allocates nothing. Call this before a second thread starts.
void use_one_heap();

/// Touches this much free heap, and has the allocator keep it. The first backlog then waits for no page
/// faults, which in a virtual machine would make it half as long again.
void warm_heap(size_t bytes);

}  // namespace v2xauth
