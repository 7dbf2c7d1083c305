#include "schemes/dot2/sending/signed_data_writer.hpp"

#include "crypto/hash/hash.hpp"
#include "schemes/dot2/trust/certificate.hpp"
#include "schemes/dot2/wire/signed_data.hpp"

namespace v2xauth::dot2 {

using link::Writer;

void write_on_curve(Writer& out, Curve curve, const Writer& value) {
  out.choice(facts_of(curve).dot2_tag);
  facts_of(curve).is_dot2_extension ? out.octets(value.bytes()) : out.raw(value.bytes());
}

unsigned hash_id(Curve curve) { return facts_of(curve).hash == crypto::HashAlgorithm::sha256 ? 0 : 1; }

crypto::CurveNumber digest_of(Curve curve, ByteView to_be_signed, ByteView signer_certificate) {
  return signed_digest(curve, to_be_signed, crypto::hash_for(curve, signer_certificate));
}

namespace {

void write_numbers(Writer& out, Curve curve, const crypto::EcdsaJob& signature) {
  write_on_curve(out, curve,
                 Writer()
                     .choice(static_cast<unsigned>(wire::CurvePoint::Form::x_only))
                     .raw(crypto::bytes_of(curve, signature.r))
                     .raw(crypto::bytes_of(curve, signature.s)));
}

/// The HeaderInfo of IEEE 1609.2, clause 6.3.9.
void write_header(Writer& out, const MessageSpec& spec) {
  const bool asks = !spec.inline_request.empty();
  const bool answers = !spec.requested_certificate.empty();
  out.presence({asks || answers, spec.generated.has_value(), spec.expiry.has_value(),
                spec.location.has_value(), false, false, false});
  out.integer(spec.psid);
  if (spec.generated) out.number(*spec.generated, 8);
  if (spec.expiry) out.number(*spec.expiry, 8);
  // An elevation counts decimetres from -409.5 m.
  if (spec.location) write_position(out, *spec.location).u16(std::lround(10 * spec.elevation) + 4095);
  if (!asks && !answers) return;
  // The bitmap of the four extensions, after the number of its unused bits.
  out.octets(Writer().u8(4).presence({asks, answers, false, false}).bytes());
  if (asks)
    out.octets(Writer()
                   .integer(spec.inline_request.size() / wire::hashed_id3_bytes)
                   .raw(spec.inline_request)
                   .bytes());
  if (answers) out.octets(spec.requested_certificate);
}

/// Writes all but the signature, and returns what that is to cover.
Bytes write_signed_data(Writer& out, const MessageSpec& spec, const Credential& signer) {
  enum Content { unsecured_data, signed_data };
  enum SignerChoice { digest, certificate };
  Writer to_be_signed;
  to_be_signed.presence({false, true, false})
      .u8(wire::dot2_version)
      .choice(unsecured_data)
      .octets(spec.payload);
  write_header(to_be_signed, spec);
  out.u8(wire::dot2_version).choice(signed_data).u8(hash_id(signer.key.curve())).raw(to_be_signed.bytes());
  if (spec.with_certificate) {
    out.choice(certificate).integer(1).raw(signer.certificate);
  } else {
    out.choice(digest).raw(signer.id());
  }
  return to_be_signed.bytes();
}

}  // namespace

void write_signature(Writer& out, ByteView to_be_signed, const crypto::SigningKey& key,
                     ByteView signer_certificate) {
  write_numbers(out, key.curve(), key.sign(digest_of(key.curve(), to_be_signed, signer_certificate)));
}

Bytes draft_message(const MessageSpec& spec, const Credential& signer) {
  Writer out;
  write_signed_data(out, spec, signer);
  write_numbers(out, signer.key.curve(), {});
  return out.bytes();
}

Bytes sign_message(const MessageSpec& spec, const Credential& signer) {
  Writer out;
  const Bytes to_be_signed = write_signed_data(out, spec, signer);
  write_signature(out, to_be_signed, signer.key, signer.certificate);
  return out.bytes();
}

}  // namespace v2xauth::dot2
