#include "tools/traffic/list_writer.hpp"

#include <map>

#include "link/services/services.hpp"
#include "schemes/dot2/wire/trust_list.hpp"
#include "tools/traffic/writer.hpp"

namespace v2xauth::traffic {
namespace {

using Kind = dot2::wire::RevocationList::Kind;

Writer start_etsi_content(dot2::wire::EtsiContent content) {
  return Writer().u8(1).choice(static_cast<unsigned>(content)).presence({false}).small_signed(1);
}

/// Each kind of entry gets its own group at every level. That is longer than necessary, but equivalent.
void write_devices(Writer& out, const std::vector<dot2::wire::LinkageEntry>& devices) {
  std::map<std::array<uint16_t, 4>, std::vector<const dot2::wire::LinkageEntry*>> kinds;
  for (const dot2::wire::LinkageEntry& device : devices) {
    kinds[{device.last_index, device.seeds[0].authority, device.seeds[1].authority, device.last_period}]
        .push_back(&device);
  }
  out.integer(kinds.size());
  for (const auto& [kind, alike] : kinds) {
    out.presence({false}).u8(kind[0]).integer(1);
    out.presence({false}).u16(kind[1]).u16(kind[2]).integer(1);
    out.presence({false}).u16(kind[3]).integer(alike.size());
    for (const dot2::wire::LinkageEntry* device : alike)
      out.presence({false}).raw(device->seeds[0].value).raw(device->seeds[1].value);
  }
}

void write_linkage(Writer& out, const dot2::wire::RevocationList& list) {
  out.presence({false, true, !list.groups.empty()}).u16(list.period).u8(0);
  write_devices(out, list.devices);
  if (!list.groups.empty()) out.integer(list.groups.size());
  for (const dot2::wire::LinkageEntry& group : list.groups) {
    out.presence({false}).u16(group.last_period);
    for (const dot2::wire::LinkageSeed& seed : group.seeds) out.u16(seed.authority).raw(seed.value);
  }
}

}  // namespace

Bytes encode_revocation_list(const dot2::wire::RevocationList& list) {
  if (list.kind == Kind::etsi) {
    Writer out = start_etsi_content(dot2::wire::EtsiContent::revocation_list);
    out.time32(list.issued).time32(list.next_update).integer(list.ids.size());
    for (const ByteView id : list.ids) out.raw(id);
    return out.bytes();
  }
  Writer out;
  out.u8(1)
      .u16(list.series)
      .raw(list.craca)
      .time32(list.issued)
      .time32(list.next_update)
      .presence({false, false});
  out.choice((list.kind == Kind::linkage ? 2 : 0) + (list.is_full ? 0 : 1));
  if (list.kind == Kind::linkage) {
    write_linkage(out, list);
  } else {
    // The time serves as the serial number, and no entry is said to expire.
    out.presence({false}).time32(list.issued).integer(list.ids.size());
    for (const ByteView id : list.ids) out.presence({false}).raw(id).u32(UINT32_MAX);
  }
  return out.bytes();
}

Bytes sign_revocation_list(dot2::wire::RevocationList list, const Credential& signer) {
  if (list.kind == Kind::etsi) {
    return sign_message(
        {.psid = link::psid::etsi_crl, .payload = encode_revocation_list(list), .generated = list.issued},
        signer);
  }
  const dot2::Certificate certificate(signer.certificate);
  const dot2::wire::Certificate& fields = certificate.fields();
  const auto permission = dot2::wire::read_revocation_permission(
      fields.permission_for(link::psid::ieee_crl).value_or(dot2::wire::Permission{}).ssp);
  const bool issuer_is_craca =
      !fields.self_signed() && (permission ? permission->issuer_is_craca : fields.issuing.empty());
  if (list.craca.empty()) list.craca = issuer_is_craca ? fields.issuer : certificate.id();
  return sign_message({.psid = link::psid::ieee_crl, .payload = encode_revocation_list(list)}, signer);
}

PermissionSpec revocation_permission(const dot2::wire::RevocationPermission& permission) {
  Writer ssp;
  ssp.presence({false}).u8(1).u8(permission.issuer_is_craca ? 1 : 0).integer(permission.series.size());
  for (const uint16_t series : permission.series) ssp.u16(series);
  return {.psid = link::psid::ieee_crl, .opaque_ssp = ssp.bytes()};
}

Bytes sign_trust_list(const TrustListSpec& spec, const Credential& signer) {
  using Role = dot2::wire::TrustList::Role;
  enum Command { add, remove };
  const bool is_manager = dot2::Certificate(signer.certificate).fields().issuing.empty();
  Writer out = start_etsi_content(is_manager ? dot2::wire::EtsiContent::manager_list
                                             : dot2::wire::EtsiContent::root_list);
  out.time32(spec.next_update)
      .u8(spec.is_full ? 0xff : 0)
      .u8(spec.sequence)
      .integer(spec.added.size() + spec.deleted.size() + spec.managers.size() + spec.centres.size());
  for (const Bytes& manager : spec.managers)
    out.choice(add)
        .choice(static_cast<unsigned>(Role::manager))
        .presence({false})
        .raw(manager)
        .octets(as_bytes(spec.url));
  for (const auto& [url, roots] : spec.centres) {
    out.choice(add)
        .choice(static_cast<unsigned>(Role::distribution_centre))
        .octets(as_bytes(url))
        .integer(roots.size());
    for (const dot2::HashedId8& root : roots) out.raw(root);
  }
  for (const dot2::HashedId8& id : spec.deleted) out.choice(remove).choice(0).raw(id);
  for (const Bytes& certificate : spec.added) {
    if (dot2::Certificate(certificate).fields().self_signed()) {
      out.choice(add).choice(static_cast<unsigned>(Role::root)).presence({false}).raw(certificate);
    } else {
      out.choice(add).choice(static_cast<unsigned>(Role::authorization_authority)).raw(certificate);
      out.octets(as_bytes("https://authority.example/"));
    }
  }
  return sign_message({.psid = link::psid::etsi_trust_list, .payload = out.bytes(), .generated = spec.issued},
                      signer);
}

Bytes sign_manager_link(const Credential& manager, ByteView successor, link::ItsTime issued) {
  const dot2::Certificate next(Bytes(successor.begin(), successor.end()));
  const Curve curve = next.fields().key.curve;
  const ByteView hash = crypto::bytes_of(curve, next.hash());
  Writer body;
  body.presence({false}).time32(dot2::Certificate(manager.certificate).fields().validity.end);
  has_384_bits(curve) ? body.choice(1).octets(hash) : body.choice(0).raw(hash);
  const Bytes payload = Writer()
                            .u8(1)
                            .choice(static_cast<unsigned>(dot2::wire::EtsiContent::manager_link))
                            .octets(body.bytes())
                            .bytes();
  return sign_message({.psid = link::psid::etsi_trust_list,
                       .payload = payload,
                       .generated = issued,
                       .with_certificate = false},
                      manager);
}

}  // namespace v2xauth::traffic
