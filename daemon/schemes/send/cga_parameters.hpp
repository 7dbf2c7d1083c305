#pragma once

#include "schemes/send/key_info.hpp"

/// The CGA Parameters of RFC 3972, section 3.
namespace v2xauth::send {

/// The most that a CGA option can hold.
constexpr size_t most_cga_parameter_bytes = 2036;

struct CgaParameters {
  ByteView encoding;
  ByteView modifier;
  ByteView prefix;
  uint8_t collisions = 0;
  KeyInfo key;
  /// Extensions are hashed, and never read.
  ByteView key_and_extensions;
};

/// Consumes all of the input.
CgaParameters read_cga_parameters(Reader& in);
Bytes write_cga_parameters(ByteView modifier, ByteView prefix, uint8_t collisions,
                           ByteView key_and_extensions);

}  // namespace v2xauth::send
