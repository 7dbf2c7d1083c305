#include "schemes/dot2/signed_data_writer.hpp"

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

void write_signature(Writer& out, ByteView to_be_signed, const crypto::SigningKey& key,
                     ByteView signer_certificate) {
  const Curve curve = key.curve();
  const crypto::EcdsaJob signature = key.sign(digest_of(curve, to_be_signed, signer_certificate));
  write_on_curve(out, curve,
                 Writer()
                     .choice(static_cast<unsigned>(wire::CurvePoint::Form::x_only))
                     .raw(crypto::bytes_of(curve, signature.r))
                     .raw(crypto::bytes_of(curve, signature.s)));
}

Bytes sign_message(const MessageSpec& spec, const Credential& signer) {
  enum Content { unsecured_data, signed_data };
  enum SignerChoice { digest, certificate };
  Writer to_be_signed;
  to_be_signed.presence({false, true, false})
      .u8(wire::dot2_version)
      .choice(unsecured_data)
      .octets(spec.payload);
  to_be_signed.presence({false, spec.generated.has_value(), spec.expiry.has_value(),
                         spec.location.has_value(), false, false, false});
  to_be_signed.integer(spec.psid);
  if (spec.generated) to_be_signed.number(*spec.generated, 8);
  if (spec.expiry) to_be_signed.number(*spec.expiry, 8);
  if (spec.location) write_position(to_be_signed, *spec.location).u16(0);

  Writer out;
  out.u8(wire::dot2_version).choice(signed_data).u8(hash_id(signer.key.curve())).raw(to_be_signed.bytes());
  if (spec.with_certificate) {
    out.choice(certificate).integer(1).raw(signer.certificate);
  } else {
    out.choice(digest).raw(signer.id());
  }
  write_signature(out, to_be_signed.bytes(), signer.key, signer.certificate);
  return out.bytes();
}

}  // namespace v2xauth::dot2
