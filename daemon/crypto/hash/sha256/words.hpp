#pragma once

#include <array>
#include <cstdint>

namespace v2xauth::crypto::sha {

using Words = uint32_t __attribute__((vector_size(16)));

/// The eight working variables. Each instruction set has its own order for them.
struct State {
  Words first;
  Words second;
};

}  // namespace v2xauth::crypto::sha
