#pragma once

#include <algorithm>

#include "crypto/hash/hash_algorithm.hpp"

namespace v2xauth {

enum class Curve : uint8_t { nist_p256, brainpool_p256r1, brainpool_p384r1, nist_p384 };

struct CurveFacts {
  Curve curve;
  /// OpenSSL knows the curve by this name too.
  std::string_view name;
  /// Other names that people may type, joined by commas.
  std::string_view other_names;
  /// The width of a coordinate, and of r and s.
  size_t bytes;
  /// The one hash that signatures on the curve are made with.
  crypto::HashAlgorithm hash;
  /// The curve's CHOICE index in IEEE 1609.2's Signature and PublicVerificationKey. Alternatives after the
  /// ASN.1 extension marker have a length in front of their value.
  uint8_t dot2_tag;
  bool is_dot2_extension;
  /// In hex, compressed as in SEC 1: 02 or 03 for the parity of y, and then x.
  std::string_view generator;
};

inline constexpr auto curve_table = std::to_array<CurveFacts>({
    {Curve::nist_p256, "P-256", "nistp256,prime256v1,secp256r1", 32, crypto::HashAlgorithm::sha256, 0, false,
     "036b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296"},
    {Curve::brainpool_p256r1, "brainpoolP256r1", "", 32, crypto::HashAlgorithm::sha256, 1, false,
     "038bd2aeb9cb7e57cb2c4b482ffc81b7afb9de27e1e3bd23c23a4453bd9ace3262"},
    {Curve::brainpool_p384r1, "brainpoolP384r1", "", 48, crypto::HashAlgorithm::sha384, 2, true,
     "031d1c64f068cf45ffa2a63a81b7c13f6b8847a3e77ef14fe3db7fcafe0cbd10e8e826e03436d646aaef87b2e247d4af1e"},
    {Curve::nist_p384, "P-384", "nistp384,secp384r1", 48, crypto::HashAlgorithm::sha384, 3, true,
     "03aa87ca22be8b05378eb1c71ef320ad746e1d3b628ba79b9859f741e082542a385502f25dbf55296c3a545e3872760ab7"},
});

/// An index for arrays with an element for each curve. It is not a number of any protocol.
constexpr size_t index_of(Curve curve) { return static_cast<size_t>(curve); }

inline constexpr auto all_curves = [] {
  std::array<Curve, curve_table.size()> curves{};
  for (size_t i = 0; i < curves.size(); ++i) curves[i] = static_cast<Curve>(i);
  return curves;
}();

static_assert(std::ranges::equal(curve_table, all_curves, {}, &CurveFacts::curve), "a row is out of place");

constexpr const CurveFacts& facts_of(Curve curve) { return curve_table[index_of(curve)]; }
constexpr size_t number_bytes(Curve curve) { return facts_of(curve).bytes; }
constexpr bool has_384_bits(Curve curve) { return number_bytes(curve) == 48; }
constexpr std::string_view name_of(Curve curve) { return facts_of(curve).name; }

}  // namespace v2xauth
