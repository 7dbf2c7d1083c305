#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace v2xauth {

/// In the order of the alternatives in IEEE 1609.2.
enum class Curve : uint8_t { nist_p256, brainpool_p256r1, brainpool_p384r1, nist_p384 };

inline constexpr std::array all_curves = {Curve::nist_p256, Curve::brainpool_p256r1, Curve::brainpool_p384r1,
                                          Curve::nist_p384};

constexpr size_t index_of(Curve curve) { return static_cast<size_t>(curve); }
constexpr bool has_384_bits(Curve curve) { return curve >= Curve::brainpool_p384r1; }
constexpr size_t number_bytes(Curve curve) { return has_384_bits(curve) ? 48 : 32; }

/// OpenSSL knows the curves by these names too.
constexpr std::string_view name_of(Curve curve) {
  constexpr std::array<std::string_view, 4> names = {"P-256", "brainpoolP256r1", "brainpoolP384r1", "P-384"};
  return names.at(index_of(curve));
}

}  // namespace v2xauth
