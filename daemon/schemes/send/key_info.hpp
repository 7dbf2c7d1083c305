#pragma once

#include "base/reader.hpp"

/// The SubjectPublicKeyInfo of X.509.
namespace v2xauth::send {

struct KeyInfo {
  enum class Kind : uint8_t { rsa, named_curve, other };

  ByteView encoding;
  Kind kind = Kind::other;
  /// Without leading zeros.
  ByteView modulus;
  ByteView exponent;
  /// The content of its identifier, and the point as SEC 1 writes it.
  ByteView curve;
  ByteView point;
};

KeyInfo read_key_info(Reader& in);
/// Takes an X.509 certificate, and looks at nothing else in it.
KeyInfo read_certified_key(Reader& in);

}  // namespace v2xauth::send
