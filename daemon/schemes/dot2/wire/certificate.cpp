#include "schemes/dot2/wire/certificate.hpp"

#include "base/limits.hpp"

namespace v2xauth::dot2::wire {
namespace {

void read_issuer(Reader& in, Certificate& certificate) {
  switch (coer::read_choice(in)) {
    case 0: certificate.issuer = in.take(hashed_id8_bytes); break;
    case 1: certificate.issuer_hash = read_hash_algorithm(in); break;
    case 2:
      certificate.issuer_hash = HashAlgorithm::sha384;
      coer::read_open_type(in, [&] { certificate.issuer = in.take(hashed_id8_bytes); });
      break;
    default: in.unsupported("unknown kind of issuer");
  }
}

void read_certificate_id(Reader& in, Certificate& certificate) {
  enum Kind { linkage_data, name, binary_id, none };
  const unsigned kind = coer::read_choice(in);
  if (kind == linkage_data) {
    const bool has_group = coer::Presence(in, 1).next();
    Linkage& linkage =
        certificate.linkage.emplace(Linkage{.period = in.u16(), .value = in.take(linkage_value_bytes)});
    if (!has_group) return;
    linkage.group_index = in.u32();
    linkage.group_value = in.take(linkage_value_bytes);
  } else if (kind != none) {
    const ByteView id = coer::read_octets(in);
    if (kind == name) certificate.name = as_text(id);
    if (kind == binary_id) certificate.binary_id = id;
    certificate.has_unknown_id = kind > none;
  }
}

Validity read_validity(Reader& in) {
  constexpr link::ItsTime hour = 3600 * link::its_second;
  constexpr std::array<link::ItsTime, 7> units = {
      1, 1000, link::its_second, 60 * link::its_second, hour, 60 * hour, 31'556'952 * link::its_second};
  const link::ItsTime start = link::read_time32(in);
  const unsigned unit = coer::read_choice(in);
  if (unit < units.size()) return {start, start + in.u16() * units.at(unit)};
  in.malformed("unknown unit of duration");
  return {};
}

void read_key_indicator(Reader& in, Certificate& certificate) {
  enum Kind { verification_key, reconstruction_value };
  const unsigned kind = coer::read_choice(in);
  if (kind > reconstruction_value) in.unsupported("unknown kind of key");
  if ((kind == reconstruction_value) != certificate.implicit) in.malformed("the key does not fit the type");
  certificate.key = certificate.implicit ? read_reconstruction_value(in) : read_verification_key(in);
}

void read_to_be_signed(Reader& in, Certificate& certificate) {
  constexpr uint32_t flags_extension = 1;  // `flags` only says how the key was generated.
  const ByteView start = in.rest();
  coer::Presence present(in, 8);
  const bool extended = present.next();
  read_certificate_id(in, certificate);
  certificate.craca = in.take(hashed_id3_bytes);
  certificate.crl_series = in.u16();
  certificate.validity = read_validity(in);
  if (present.next()) certificate.region = read_region(in);
  if (present.next()) in.skip(1);  // assuranceLevel.
  if (present.next()) certificate.permissions = Permissions::read(in);
  if (present.next()) certificate.issuing = IssuingGroups::read(in);
  if (present.next()) certificate.requesting = IssuingGroups::read(in);
  present.next();  // canRequestRollover, which has no content.
  if (present.next()) certificate.encryption_key = read_public_encryption_key(in);
  read_key_indicator(in, certificate);
  if (extended) certificate.has_critical_extension = (coer::skip_extensions(in) & ~flags_extension) != 0;
  certificate.to_be_signed = in.since(start);
}

}  // namespace

Certificate read_certificate(Reader& in) {
  in.entering("certificate");
  const ByteView start = in.rest();
  Certificate certificate;
  const bool has_signature = coer::Presence(in, 1).next();
  if (in.u8() != 3) in.unsupported("only version 3 is handled");
  const uint8_t type = in.u8();
  if (type > 1) in.unsupported("neither explicit nor implicit");
  certificate.implicit = type == 1;
  if (has_signature == certificate.implicit) {
    in.malformed("only an explicit certificate has a signature, and it must");
  }
  read_issuer(in, certificate);
  if (certificate.implicit && certificate.self_signed())
    in.malformed("an implicit certificate needs an issuer");
  read_to_be_signed(in, certificate);
  if (has_signature) certificate.signature = read_signature(in);
  certificate.encoding = in.since(start);
  if (certificate.encoding.size() > limits::certificate_bytes) in.unsupported("longer than 2,048 bytes");
  return certificate;
}

void write_canonical_encoding(const Certificate& certificate, Bytes& canonical) {
  write_with_canonical_points(certificate.encoding,
                              {certificate.encryption_key, certificate.key, certificate.signature.r},
                              canonical);
}

Bytes canonical_encoding(const Certificate& certificate) {
  Bytes canonical;
  write_canonical_encoding(certificate, canonical);
  return canonical;
}

}  // namespace v2xauth::dot2::wire
