#include "link/envelope.hpp"
#include "link/geonetworking.hpp"
#include "link/services/message_type.hpp"
#include "link/services/services.hpp"
#include "link/wsmp.hpp"
#include "schemes/dot2/content/ssp_table.hpp"
#include "schemes/dot2/trust/chain_rules.hpp"
#include "schemes/dot2/trust/regions/region.hpp"
#include "schemes/dot2/wire/revocation_list.hpp"
#include "schemes/dot2/wire/signed_data.hpp"
#include "schemes/dot2/wire/trust_list.hpp"
#include "schemes/keyed/envelope.hpp"
#include "schemes/keyed/hashchain/key_update.hpp"
#include "schemes/send/cga_parameters.hpp"
#include "schemes/send/der.hpp"
#include "schemes/send/ndp.hpp"
#include "tests/fuzz/targets.hpp"
#include "tools/traffic/packet_length.hpp"

namespace v2xauth::fuzz {
namespace {

void use_certificate(const dot2::wire::Certificate& certificate, ByteView input) {
  require_inside(input, {certificate.encoding});
  require_inside(certificate.encoding,
                 {certificate.to_be_signed, certificate.issuer, certificate.key.x, certificate.signature.s});
  const Bytes canonical = canonical_encoding(certificate);
  Reader in(canonical);
  const dot2::wire::Certificate again = dot2::wire::read_certificate(in);
  require(in.ok() && in.rest().empty(), "a canonical form can be read");
  require(canonical_encoding(again) == canonical, "a canonical form is its own");
  require(same_bytes(again.key.x, certificate.key.x) && same_bytes(again.issuer, certificate.issuer) &&
              again.validity.end == certificate.validity.end,
          "a canonical form says the same");

  for (const dot2::wire::Permission& permission : certificate.permissions) {
    require_inside(certificate.to_be_signed, {permission.ssp});
    dot2::grants(certificate.issuing, permission, 1);
  }
  for (const dot2::wire::IssuingGroup& group : certificate.issuing)
    dot2::may_delegate(certificate.issuing, group);
  dot2::invalid_field(certificate);
  static link::Atlas atlas;
  if (certificate.region)
    dot2::locate({link::Position{487'500'000, 114'300'000}, {}, atlas}, *certificate.region);
}

void use_key(const send::KeyInfo& key, ByteView input) {
  require_inside(input, {key.encoding});
  require_inside(key.encoding, {key.modulus, key.exponent, key.curve, key.point});
}

void use_option(send::NdOption type, ByteView option) {
  if (type == send::NdOption::prefix_information) {
    require(send::prefix_in(option).length <= 128, "a prefix fits an address");
  } else if (type == send::NdOption::certificate) {
    Reader in(send::certificate_in(option));
    const send::KeyInfo key = send::read_certified_key(in);
    if (in.ok()) use_key(key, option);
  }
}

}  // namespace

void link_layers(ByteView input) {
  const auto framing =
      static_cast<link::Framing>(take_choice(input) % (static_cast<int>(link::Framing::unknown) + 1));
  link::Envelope found;
  const std::optional<Refusal> refusal = link::unwrap(framing, input, packet_length, found);
  require_inside(input, {found.content});
  if (!refusal) require(!found.content.empty(), "an envelope has content");
  require(!refusal || !precedes(Outcome::not_signed, refusal->outcome),
          "outer headers give one of the first outcomes");
}

void payloads(ByteView input) {
  constexpr auto psids = std::to_array<uint64_t>({32, 36, 37, 38, 130, 137, 138, 139, 140});
  const uint64_t psid = psids.at(take_choice(input) % psids.size());
  // The provider is the message's own, so that an IVIM is read to its end.
  Bytes everything(8, 0xff);
  for (size_t i = 1; i <= 3 && input.size() > 9; ++i)
    everything[i] = static_cast<uint8_t>(input[5 + i] << 6 | input[6 + i] >> 2);
  const auto passes = [&](ByteView ssp) {
    std::optional<scheme::ContentCheck> checked;
    return !dot2::content::check_payload(link::service_of(psid),
                                         {psid, dot2::wire::Permission::Kind::bitmap, ssp}, input,
                                         scheme::ContentCheck::ssp, nullptr, checked);
  };
  require(passes(everything) || !passes({}), "more permissions never refuse more");
  const std::optional<link::Position> position = link::bsm_position(input);
  static link::Atlas atlas;
  if (position) atlas.regions_at(*position);
}

void wsmp(ByteView input) {
  Reader in(input);
  const link::WaveShortMessage message = link::read_wsmp(in);
  if (!in.ok()) return;
  require_inside(input, {message.body});
  Reader alone(in.since(input));
  require(link::read_wsmp(alone).psid == message.psid && alone.ok(), "what follows a message does not count");
}

void geonetworking(ByteView input) {
  Reader in(input);
  if (link::read_geonetworking_basic_header(in)) return;
  const link::GeoNetworkingPayload payload = link::read_geonetworking_payload(in);
  if (in.ok()) require_inside(input, {payload.application});
}

void coer(ByteView input) {
  Reader bare(input);
  if (const dot2::wire::Certificate certificate = dot2::wire::read_certificate(bare); bare.ok())
    use_certificate(certificate, input);
  if (const auto content = dot2::wire::unsecured_data_in(input)) {
    for (const dot2::wire::Certificate& offered : dot2::wire::certificates_offered_in(*content))
      use_certificate(offered, input);
  }
  Reader in(input);
  const dot2::wire::SignedData data = dot2::wire::read_signed_data(in);
  if (!in.ok()) return;
  require(same_bytes(data.encoding, in.since(input)), "signed data is what was read");
  require_inside(data.encoding,
                 {data.to_be_signed, data.signer_digest, data.signature.s, data.signature.r.x});
  require_inside(data.to_be_signed, {data.payload.value_or(ByteView()), data.header.requested_certificate});
  for (const dot2::wire::Certificate& certificate : data.certificates) use_certificate(certificate, input);
}

void lists(ByteView input) {
  for (const uint64_t psid :
       {link::psid::ieee_crl, link::psid::etsi_crl, link::psid::certificate_management}) {
    dot2::wire::RevocationList list;
    if (dot2::wire::read_revocation_list(psid, input, list)) continue;
    require(list.ids.size() + list.devices.size() + list.groups.size() <= input.size() / 8,
            "entries take room");
    for (const ByteView id : list.ids) require_inside(input, {id});
  }
  dot2::wire::read_revocation_permission(input);
  dot2::wire::TrustList list;
  if (dot2::wire::read_trust_list(input, list)) return;
  for (const dot2::wire::TrustList::Command& command : list.commands) {
    require_inside(input, {command.deleted});
    if (command.added) use_certificate(*command.added, input);
  }
}

void send(ByteView input) {
  // Otherwise hardly a change would get past the checksum.
  const bool mends_checksum = take_choice(input) % 2 == 1;
  Bytes packet(input.begin(), input.end());
  if (mends_checksum && packet.size() >= link::ipv6_header_bytes + 4) link::finish_icmpv6_packet(packet);
  if (!link::is_neighbor_discovery(packet)) return;
  Reader in(packet);
  const send::NdMessage message = send::read_neighbor_discovery(in);
  if (!message.is_complete) return require(!in.ok(), "an incomplete message is refused");
  require_inside(packet, {message.covered, message.signatures});
  require_inside(message.covered, {message.options, message.link_layer_address, message.nonce,
                                   message.cga_parameters.value_or(ByteView())});
  send::for_each_option(message.options, [&](send::NdOption type, ByteView option) {
    if (type != send::NdOption::prefix_information || message.type == link::NdType::router_advertisement)
      use_option(type, option);
  });
  send::for_each_option(message.signatures, [&](send::NdOption, ByteView option) {
    Reader numbers(send::SignatureOption(option).padded_signature);
    send::der::read_two_numbers(numbers);
  });
  if (!message.cga_parameters) return;
  Reader option(*message.cga_parameters);
  const send::CgaParameters parameters = send::read_cga_parameters(option);
  if (!option.ok()) return;
  use_key(parameters.key, *message.cga_parameters);
  require(parameters.encoding.size() <= send::most_cga_parameter_bytes, "CGA parameters fit their buffer");
  require(same_bytes(parameters.encoding,
                     send::write_cga_parameters(parameters.modifier, parameters.prefix, parameters.collisions,
                                                parameters.key_and_extensions)),
          "CGA parameters are written as they were read");
}

void envelope(ByteView input) {
  Reader payload(input);
  if (const keyed::KeyUpdate update = keyed::read_key_update(payload); payload.ok())
    require(same_bytes(update.encoding(), input), "a key update is written as it was read");

  Reader in(input);
  const keyed::CompactPacket packet = keyed::read_compact_packet(in);
  require(keyed::compact_packet_length(input) == (in.ok() ? input.size() - in.rest().size() : 0),
          "both readers agree");
  if (!in.ok()) return;
  require_inside(input, {packet.encoding});
  require_inside(packet.encoding,
                 {packet.name, packet.payload, packet.proof, packet.nonce, packet.pseudonym});
  if (packet.type == keyed::CompactType::hash_chain) return;
  keyed::KeyName name{};
  std::ranges::copy(packet.name, name.begin());
  require(same_bytes(compact_message(packet.type, name, packet.psid, packet.time, packet.payload).bytes(),
                     packet.message),
          "a message is written as it was read");
}

}  // namespace v2xauth::fuzz
