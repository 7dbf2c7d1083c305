#pragma once

#include "base/reader.hpp"

/// The SubjectPublicKeyInfo of X.509.
namespace v2xauth::send {

struct KeyInfo {
  enum class Kind : uint8_t { rsa, named_curve, other };

  ByteView encoding;
  Kind kind = Kind::other;
  /// The RSA modulus and exponent, without leading zeros.
  ByteView modulus;
  ByteView exponent;
  /// For an EC key: the content of the curve's OID, and the point in SEC 1 encoding.
  ByteView curve;
  ByteView point;
};

KeyInfo read_key_info(Reader& in);
/// Reads the public key of an X.509 certificate, and skips everything else in it.
KeyInfo read_certified_key(Reader& in);

}  // namespace v2xauth::send
