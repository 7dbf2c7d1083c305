#pragma once

#include <cstddef>

namespace v2xauth {

/// Touches this much free heap, and has the allocator keep it. The first backlog then waits for no page
/// faults, which in a virtual machine would make it half as long again. It changes the allocator's settings,
/// so it is for programs and not for the library.
void warm_heap(size_t bytes);

}  // namespace v2xauth
