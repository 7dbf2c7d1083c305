#include "tools/traffic/dot2_writer.hpp"

#include "crypto/hash.hpp"
#include "tools/traffic/writer.hpp"
#include "trust/certificate.hpp"
#include "trust/dot2_signature.hpp"
#include "wire/dot2_data.hpp"

namespace v2xauth::traffic {
namespace {

// Alternatives of CHOICE types, and values of enumerations.
constexpr unsigned nist_p256 = 0;
constexpr unsigned sha256 = 0;
constexpr unsigned x_only = 0;
constexpr unsigned compressed_y_0 = 2;

trust::HashedId8 id_of(const Credential& credential) {
  return trust::hashed_id8(credential.certificate, wire::Curve::nist_p256);
}

/// `signer_certificate` is empty for a self-signed certificate.
void write_signature(Writer& out, ByteView to_be_signed, const crypto::SigningKey& key,
                     ByteView signer_certificate) {
  const crypto::EcdsaJob signature =
      key.sign(trust::signed_digest(to_be_signed, crypto::sha256(signer_certificate)));
  out.choice(nist_p256).choice(x_only).raw(signature.r).raw(signature.s);
}

void write_validity(Writer& out, const CertificateSpec& spec) {
  enum Unit { hours = 4, years = 6 };
  constexpr uint32_t hours_in_a_year = 8766;
  out.u32(spec.start / wire::its_second);
  if (spec.hours <= UINT16_MAX) {
    out.choice(hours).u16(spec.hours);
  } else {
    out.choice(years).u16(spec.hours / hours_in_a_year);
  }
}

void write_permission(Writer& out, const PermissionSpec& permission) {
  constexpr unsigned bitmap_ssp = 1;
  out.presence({permission.bitmap_ssp.has_value()}).integer(permission.psid);
  if (permission.bitmap_ssp) out.choice(bitmap_ssp).octets(Writer().octets(*permission.bitmap_ssp).bytes());
}

void write_issuing_group(Writer& out, const IssuingSpec& group) {
  enum SubjectPermissions { listed, all };
  enum SspRange { any_ssp = 1, bitmap_range = 2 };
  out.presence({group.min_chain_length != 1, group.chain_length_range != 0, false});
  if (group.ranges.empty()) {
    out.choice(all);
  } else {
    out.choice(listed).integer(group.ranges.size());
  }
  for (const RangeSpec& range : group.ranges) {
    out.presence({true}).integer(range.psid);
    if (range.bitmap_mask.empty()) {
      out.choice(any_ssp);
    } else {
      out.choice(bitmap_range).octets(Writer().octets(range.bitmap_value).octets(range.bitmap_mask).bytes());
    }
  }
  if (group.min_chain_length != 1) out.small_signed(group.min_chain_length);
  if (group.chain_length_range != 0) out.small_signed(group.chain_length_range);
}

Bytes to_be_signed_certificate(const CertificateSpec& spec, const crypto::PublicKey& key) {
  enum CertificateId { name = 1, none = 3 };
  constexpr unsigned verification_key = 0;
  Writer out;
  out.presence({false, false, false, !spec.permissions.empty(), !spec.issuing.empty(), false, false, false});
  if (spec.name.empty()) {
    out.choice(none);
  } else {
    out.choice(name).octets(as_bytes(spec.name));
  }
  out.number(0, 3).u16(0);  // cracaId and crlSeries: it is on no revocation list.
  write_validity(out, spec);
  if (!spec.permissions.empty()) out.integer(spec.permissions.size());
  for (const PermissionSpec& permission : spec.permissions) write_permission(out, permission);
  if (!spec.issuing.empty()) out.integer(spec.issuing.size());
  for (const IssuingSpec& group : spec.issuing) write_issuing_group(out, group);
  out.choice(verification_key).choice(nist_p256).choice(compressed_y_0 + (key.y.back() & 1U)).raw(key.x);
  return out.bytes();
}

}  // namespace

Credential issue(const CertificateSpec& spec, const Credential* issuer) {
  enum Issuer { sha256_and_digest, self };
  constexpr unsigned explicit_type = 0;
  const crypto::SigningKey key = crypto::SigningKey::generate();
  const Bytes to_be_signed = to_be_signed_certificate(spec, key.public_key());
  Writer out;
  out.presence({true}).u8(wire::dot2_version).u8(explicit_type);
  if (issuer != nullptr) {
    out.choice(sha256_and_digest).raw(id_of(*issuer)).raw(to_be_signed);
    write_signature(out, to_be_signed, issuer->key, issuer->certificate);
  } else {
    out.choice(self).u8(sha256).raw(to_be_signed);
    write_signature(out, to_be_signed, key, {});
  }
  return {key, out.bytes()};
}

Bytes sign_message(const MessageSpec& spec, const Credential& signer) {
  enum Content { unsecured_data, signed_data };
  enum Signer { digest, certificate };
  Writer to_be_signed;
  to_be_signed.presence({false, true, false})
      .u8(wire::dot2_version)
      .choice(unsecured_data)
      .octets(spec.payload);
  to_be_signed.presence(
      {false, spec.generated.has_value(), spec.expiry.has_value(), false, false, false, false});
  to_be_signed.integer(spec.psid);
  if (spec.generated) to_be_signed.number(*spec.generated, 8);
  if (spec.expiry) to_be_signed.number(*spec.expiry, 8);

  Writer out;
  out.u8(wire::dot2_version).choice(signed_data).u8(sha256).raw(to_be_signed.bytes());
  if (spec.with_certificate) {
    out.choice(certificate).integer(1).raw(signer.certificate);
  } else {
    out.choice(digest).raw(id_of(signer));
  }
  write_signature(out, to_be_signed.bytes(), signer.key, signer.certificate);
  return out.bytes();
}

}  // namespace v2xauth::traffic
