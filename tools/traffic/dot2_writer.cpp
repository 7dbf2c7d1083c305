#include "tools/traffic/dot2_writer.hpp"

#include "base/error.hpp"
#include "link/ethernet.hpp"
#include "link/frame_writer.hpp"
#include "schemes/dot2/sending/geonetworking_headers.hpp"
#include "schemes/dot2/wire/signed_data.hpp"
#include "tools/traffic/region_writer.hpp"

namespace v2xauth::traffic {
namespace {

using Form = dot2::wire::CurvePoint::Form;
using dot2::digest_of;
using dot2::hash_id;
using dot2::write_on_curve;
using dot2::write_signature;

Writer point_of(const crypto::SigningKey& key) {
  const crypto::PublicKey point = key.compressed_key();
  const Form form = point.form == crypto::PublicKey::Form::odd_y ? Form::odd_y : Form::even_y;
  return Writer().choice(static_cast<unsigned>(form)).raw(crypto::bytes_of(point.curve, point.x));
}

void write_validity(Writer& out, const CertificateSpec& spec) {
  enum Unit { hours = 4, years = 6 };
  out.time32(spec.start);
  if (spec.hours <= UINT16_MAX) {
    out.choice(hours).u16(spec.hours);
  } else {
    out.choice(years).u16(spec.hours / hours_in_a_year);
  }
}

void write_permission(Writer& out, const PermissionSpec& permission) {
  enum Ssp { opaque_ssp, bitmap_ssp };
  out.presence({permission.bitmap_ssp || permission.opaque_ssp}).integer(permission.psid);
  if (permission.opaque_ssp) out.choice(opaque_ssp).octets(*permission.opaque_ssp);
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

void write_id(Writer& out, const CertificateSpec& spec) {
  enum CertificateId { linkage_data = 0, name = 1, none = 3 };
  if (const std::optional<LinkageSpec>& linkage = spec.linkage) {
    out.choice(linkage_data)
        .presence({linkage->group_value.has_value()})
        .u16(linkage->period)
        .raw(linkage->value);
    if (linkage->group_value) out.u32(linkage->group_index).raw(*linkage->group_value);
  } else if (spec.name.empty()) {
    out.choice(none);
  } else {
    out.choice(name).octets(as_bytes(spec.name));
  }
}

void write_revocation_source(Writer& out, const CertificateSpec& spec, const Credential* issuer) {
  if (spec.crl_series == 0 || issuer == nullptr) {
    out.number(0, dot2::wire::hashed_id3_bytes).u16(0);
    return;
  }
  const dot2::Certificate above(issuer->certificate);
  out.raw(above.fields().self_signed() ? ByteView(above.id()).last(dot2::wire::hashed_id3_bytes)
                                       : above.fields().craca);
  out.u16(spec.crl_series);
}

Bytes to_be_signed_certificate(const CertificateSpec& spec, const crypto::SigningKey& key,
                               const Credential* issuer) {
  enum KeyIndicator { verification_key, reconstruction_value };
  Writer out;
  out.presence({false, !spec.region.empty(), spec.is_european_authority, !spec.permissions.empty(),
                !spec.issuing.empty(), false, false, spec.is_european_authority});
  write_id(out, spec);
  write_revocation_source(out, spec, issuer);
  write_validity(out, spec);
  out.raw(spec.region);
  if (spec.is_european_authority) out.u8(0);
  if (!spec.permissions.empty()) out.integer(spec.permissions.size());
  for (const PermissionSpec& permission : spec.permissions) write_permission(out, permission);
  if (!spec.issuing.empty()) out.integer(spec.issuing.size());
  for (const IssuingSpec& group : spec.issuing) write_issuing_group(out, group);
  if (spec.is_european_authority) {
    constexpr unsigned aes128_ccm = 0, ecies_nist_p256 = 0;
    out.u8(aes128_ccm).choice(ecies_nist_p256).raw(point_of(crypto::SigningKey::generate()).bytes());
  }
  if (spec.implicit) return out.choice(reconstruction_value).raw(point_of(key).bytes()).bytes();
  write_on_curve(out.choice(verification_key), spec.curve, point_of(key));
  return out.bytes();
}

link::LinkAddress link_address_of(uint32_t station_id) {
  return link::to_link_address(Writer().number(dot2::mac_address(station_id), 6).bytes());
}

}  // namespace

Credential issue(const CertificateSpec& spec, const Credential* issuer) {
  enum Issuer { sha256_and_digest, self, sha384_and_digest };
  if (spec.implicit && (issuer == nullptr || issuer->key.curve() != spec.curve))
    throw Error("an implicit certificate lies on its issuer's curve");
  if (spec.implicit && has_384_bits(spec.curve))
    throw Error("IEEE 1609.2 has no implicit certificate on a curve of 384 bits");
  const crypto::SigningKey key = crypto::SigningKey::generate(spec.curve);
  const Bytes to_be_signed = to_be_signed_certificate(spec, key, issuer);
  Writer out;
  out.presence({!spec.implicit}).u8(dot2::wire::dot2_version).u8(spec.implicit ? 1 : 0);
  if (issuer == nullptr) {
    write_signature(out.choice(self).u8(hash_id(spec.curve)).raw(to_be_signed), to_be_signed, key, {});
    return {key, out.bytes()};
  }

  has_384_bits(issuer->key.curve()) ? out.choice(sha384_and_digest).octets(issuer->id())
                                    : out.choice(sha256_and_digest).raw(issuer->id());
  out.raw(to_be_signed);
  if (spec.implicit) {
    const crypto::CurveNumber factor = digest_of(spec.curve, to_be_signed, issuer->certificate);
    return {key.reconstructed(to_bytes32(crypto::bytes_of(spec.curve, factor)), issuer->key), out.bytes()};
  }
  write_signature(out, to_be_signed, issuer->key, issuer->certificate);
  return {key, out.bytes()};
}

Bytes single_hop_broadcast(const VehicleState& sender, uint16_t btp_port, ByteView message) {
  return dot2::single_hop_broadcast({sender.time,
                                     {sender.latitude, sender.longitude},
                                     sender.station_id,
                                     sender.speed(),
                                     sender.heading_degrees()},
                                    btp_port, message);
}

Bytes geonetworking_frame(uint32_t station_id, ByteView secured) {
  return link::geonetworking_frame(link_address_of(station_id), secured);
}

Bytes wsmp_frame(uint32_t station_id, uint64_t psid, ByteView secured) {
  return link::wsmp_frame(link_address_of(station_id), psid, secured);
}

}  // namespace v2xauth::traffic
