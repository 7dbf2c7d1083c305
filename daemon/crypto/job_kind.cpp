#include "crypto/job_kind.hpp"

namespace v2xauth::crypto {

JobKind kind_of(const Job& job, bool has_known_key) {
  if (const auto* ecdsa = std::get_if<EcdsaJob>(&job)) return kind_of(ecdsa->key.curve, has_known_key);
  if (const auto* rapid = std::get_if<RapidJob>(&job))
    return rapid->key->modulus().bits() == rsa::key_bits[0] ? rapid_2048_kind : rapid_3072_kind;
  if (const auto* rsa = std::get_if<RsaJob>(&job))
    return static_cast<JobKind>(first_rsa_kind + rsa::width_index(*rsa));
  if (std::holds_alternative<RareKeyJob>(job)) return rare_key_kind;
  return std::holds_alternative<HmacJob>(job) ? hmac_kind : dkema_kind;
}

bool handles(Backend& backend, JobKind kind) {
  if (kind < ecdsa_kinds) return backend.handles(curve_of(kind));
  const KeyedVerifier* const keyed = backend.keyed();
  if (keyed == nullptr) return false;
  if (kind == rapid_2048_kind || kind == rapid_3072_kind) return keyed->takes_rapid();
  if (kind == hmac_kind || kind == dkema_kind) return keyed->takes_secrets();
  return kind != rare_key_kind || !backend.is_device();
}

}  // namespace v2xauth::crypto
