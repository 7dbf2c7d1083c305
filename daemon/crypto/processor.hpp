#pragma once

namespace v2xauth::crypto {

/// The instructions that this processor offers beyond its architecture's base.
struct Processor {
  bool has_mulx_and_adx = false;
};

const Processor& this_processor();

}  // namespace v2xauth::crypto
