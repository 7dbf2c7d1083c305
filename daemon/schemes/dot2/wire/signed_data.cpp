#include "schemes/dot2/wire/signed_data.hpp"

#include "base/limits.hpp"

namespace v2xauth::dot2::wire {
namespace {

enum class Content { unsecured, is_signed };

Content read_content_type(Reader& in) {
  const uint8_t version = in.u8();
  if (version == obsolete_etsi_version) {
    in.unsupported("version 2 is the obsolete ETSI TS 103 097 v1.2.1 format");
  }
  if (version != dot2_version) in.unsupported("only version 3 is handled");
  const unsigned choice = coer::read_choice(in);
  if (choice == 2) in.unsupported("encrypted data is not handled");
  if (choice > 2) in.unsupported("only signed data is handled");
  return choice == 0 ? Content::unsecured : Content::is_signed;
}

CurvePoint read_header_encryption_key(Reader& in) {
  enum Kind { public_key, symmetric_key };
  const unsigned kind = coer::read_choice(in);
  if (kind == public_key) return read_public_encryption_key(in);
  if (kind != symmetric_key) in.malformed("unknown kind of encryption key");
  const bool is_aes128 = coer::read_choice(in) == 0;
  in.skip(is_aes128 ? 16 : coer::read_length(in));
  return {};
}

void skip_missing_crl_identifier(Reader& in) {
  const bool extended = coer::Presence(in, 1).next();
  in.skip(3 + 2);  // cracaId and crlSeries.
  if (extended) coer::skip_extensions(in);
}

/// Either coordinate may be one above its range, which stands for "unavailable".
std::optional<link::Position> read_location(Reader& in) {
  const link::Position given{static_cast<int32_t>(in.u32()), static_cast<int32_t>(in.u32())};
  in.skip(2);  // The elevation.
  if (given.is_on_earth()) return given;
  const link::Position rest{given.latitude == link::unknown_position.latitude ? 0 : given.latitude,
                            given.longitude == link::unknown_position.longitude ? 0 : given.longitude};
  if (!rest.is_on_earth()) in.malformed("the location is not on the Earth");
  return std::nullopt;
}

void read_header(Reader& in, HeaderInfo& header) {
  enum Extension { inline_request, requested_certificate, functional_type };
  in.entering("1609.2 header");
  coer::Presence present(in, 7);
  const bool extended = present.next();
  header.psid = coer::read_unsigned(in);
  if (present.next()) header.generation_time = in.u64();
  if (present.next()) header.expiry_time = in.u64();
  header.has_location = present.next();
  if (header.has_location) header.generation_location = read_location(in);
  const bool has_learning_request = present.next();
  if (has_learning_request) in.skip(hashed_id3_bytes);
  const bool misses_a_list = present.next();
  if (misses_a_list) skip_missing_crl_identifier(in);
  header.has_ieee_request = has_learning_request || misses_a_list;
  header.has_encryption_key = present.next();
  if (header.has_encryption_key) header.encryption_key = read_header_encryption_key(in);
  if (extended) {
    coer::read_extensions(in, [&](size_t extension, ByteView content) {
      if (extension == inline_request && has_learning_request)
        in.malformed("it asks for certificates in both ways");
      if (extension == inline_request) header.inline_request = content;
      if (extension == requested_certificate) header.requested_certificate = content;
      if (extension == functional_type) header.is_handshake = true;
    });
  }
  if (header.generation_time && header.expiry_time && *header.expiry_time <= *header.generation_time) {
    in.malformed("the expiry time is not after the generation time");
  }
}

void read_signer(Reader& in, SignedData& data) {
  enum Kind { digest, certificates, self };
  in.entering("1609.2 signer");
  switch (coer::read_choice(in)) {
    case digest: data.signer_digest = in.take(hashed_id8_bytes); break;
    case certificates: {
      Reader count(in.rest());
      if (coer::read_unsigned(count) > limits::chain_length) in.unsupported("more than 8 certificates");
      data.certificates = Certificates::read(in);
      if (data.certificates.empty()) in.malformed("the list of certificates is empty");
      break;
    }
    case self: break;
    default: in.unsupported("unknown kind of signer");
  }
}

SignedData read_signed_content(Reader& in, size_t depth);

std::optional<ByteView> read_payload(Reader& in, size_t depth) {
  in.entering("1609.2 payload");
  coer::Presence present(in, 3);
  const bool extended = present.next();
  const bool has_data = present.next();
  const bool has_external_hash = present.next();
  if (!extended && !has_data && !has_external_hash) in.malformed("nothing is signed");

  std::optional<ByteView> payload;
  if (has_data && read_content_type(in) == Content::unsecured) {
    payload = coer::read_octets(in);
  } else if (has_data) {
    read_signed_content(in, depth + 1);
  }
  if (has_external_hash) {
    const bool is_sha256 = coer::read_choice(in) == 0;
    in.skip(is_sha256 ? 32 : coer::read_length(in));
  }
  if (extended) coer::skip_extensions(in);
  return extended || has_external_hash ? std::nullopt : payload;
}

SignedData read_signed_content(Reader& in, size_t depth) {
  SignedData data;
  if (depth > limits::nesting) in.unsupported("signed data is nested too deeply");
  if (!in.ok()) return data;
  data.hash = read_hash_algorithm(in);
  const ByteView start = in.rest();
  data.payload = read_payload(in, depth);
  read_header(in, data.header);
  data.to_be_signed = in.since(start);
  read_signer(in, data);
  in.entering("1609.2 signature");
  data.signature = read_signature(in);
  return data;
}

}  // namespace

SignedData read_signed_data(Reader& in) {
  in.entering("IEEE 1609.2");
  const ByteView start = in.rest();
  if (read_content_type(in) == Content::unsecured) {
    coer::read_octets(in);
    in.refuse(Outcome::not_signed, "the content is unsecured data");
  }
  SignedData data = read_signed_content(in, 1);
  data.encoding = in.since(start);
  return data;
}

size_t data_length(ByteView bytes) {
  Reader in(bytes);
  read_content_type(in) == Content::unsecured ? void(coer::read_octets(in))
                                              : void(read_signed_content(in, 1));
  return in.ok() ? in.since(bytes).size() : 0;
}

std::optional<ByteView> unsecured_data_in(ByteView packet) {
  Reader in(packet);
  if (read_content_type(in) != Content::unsecured) return std::nullopt;
  const ByteView content = coer::read_octets(in);
  return in.ok() ? std::optional(content) : std::nullopt;
}

Certificates certificates_offered_in(ByteView payload) {
  Reader in(payload);
  if (in.u8() != 1 || coer::read_choice(in) != 0) return {};
  Reader count(in.rest());
  return coer::read_unsigned(count) < limits::chain_length ? Certificates::read(in) : Certificates();
}

}  // namespace v2xauth::dot2::wire
