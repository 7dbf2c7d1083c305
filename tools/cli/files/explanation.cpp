#include "tools/cli/files/explanation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "schemes/dot2/trust/lists/electors.hpp"
#include "tools/cli/trust/trust_view.hpp"

namespace v2xauth::cli {
namespace {

using Words = std::vector<std::string>;

constexpr size_t ids_shown = 20;

std::string row(std::string_view label, std::string_view value) {
  return value.empty() ? "" : fmt::format("  {:<13}{}\n", label, printable(value));
}

std::string rows(std::string_view label, const Words& values) {
  std::string text;
  for (const std::string& value : values) text += row(text.empty() ? label : "", value);
  return text;
}

std::string time_text(link::ItsTime time) { return to_iso8601(link::to_wall_time(time)); }

std::string position_text(link::Position position) {
  constexpr double unit = link::Position::units_per_degree;
  return fmt::format("({}, {})", position.latitude / unit, position.longitude / unit);
}

std::string rapid_rows(const keyed::RapidPublic& key) {
  const std::string text = row("modulus", fmt::format("{} bits", 8 * key.modulus.size()));
  if (!key.schema) return text + row("messages", "free-form");
  Words components;
  for (const keyed::Schema::Component& component : key.schema->components())
    components.push_back(fmt::format("{}: {}", component.name, fmt::join(component.values, ", ")));
  return text + row("PSIDs", fmt::format("{}", fmt::join(key.schema->psids(), ", "))) +
         rows("components", components);
}

std::string group_rows(const keyed::GroupSecret& group) {
  const keyed::ChainParameters& terms = group.terms;
  return row("generation", std::to_string(terms.generation)) +
         row("valid", fmt::format("from {} to {}", to_iso8601(keyed::from_compact_time(terms.start)),
                                  to_iso8601(keyed::from_compact_time(terms.end())))) +
         row("periods", fmt::format("{} of {} ms, with {} indices each", terms.periods, terms.period_ms,
                                    terms.indices)) +
         row("members", fmt::format("up to {}", group.member_count()));
}

Words region_words(const dot2::wire::Region& region) {
  Words words;
  if (region.kind == dot2::wire::Region::Kind::circle) {
    words.push_back(fmt::format("{} m around {}", region.radius_metres, position_text(region.centre)));
  }
  for (const dot2::wire::Rectangle& rectangle : region.rectangles) {
    words.push_back(fmt::format("rectangle from {} to {}", position_text(rectangle.north_west),
                                position_text(rectangle.south_east)));
  }
  for (const link::Position& corner : region.polygon)
    words.push_back("polygon corner " + position_text(corner));
  for (const dot2::wire::Country& country : region.countries) {
    words.push_back(fmt::format("country {}", country.code));
    country.for_each_province([&](const dot2::wire::Province& province) {
      words.back() += fmt::format(", {}region {}", province.subregions ? "part of " : "", province.code);
    });
  }
  return words;
}

Words permission_words(const dot2::wire::Permissions& permissions) {
  Words words;
  for (const dot2::wire::Permission& held : permissions) {
    words.push_back(fmt::format("PSID {}{}{}", held.psid,
                                held.kind == dot2::wire::Permission::Kind::absent ? "" : ", SSP ",
                                to_hex(held.ssp)));
  }
  return words;
}

Words issuing_words(const dot2::wire::IssuingGroups& groups) {
  Words words;
  for (const dot2::wire::IssuingGroup& group : groups) {
    const int64_t range = group.chain_length_range;
    words.push_back(fmt::format("at chain length {}{}{}:", group.min_chain_length,
                                range == dot2::wire::IssuingGroup::unlimited ? " or more"
                                : range == 0                                 ? ""
                                             : fmt::format(" to {}", group.min_chain_length + range),
                                group.for_applications ? "" : ", not for messages"));
    if (group.all) words.back() += " every PSID that is not listed";
    for (const dot2::wire::PermissionRange& allowed : group.ranges) {
      std::string& line = words.emplace_back(fmt::format("  PSID {}", allowed.psid));
      if (allowed.kind == dot2::wire::PermissionRange::Kind::bitmap) {
        line +=
            fmt::format(", SSP {} under mask {}", to_hex(allowed.bitmap_value), to_hex(allowed.bitmap_mask));
      }
      for (const ByteView ssp : allowed.opaque) line += ", SSP " + to_hex(ssp);
    }
  }
  return words;
}

std::string explain_certificate(const dot2::Certificate& certificate) {
  using State = dot2::Certificate::SignatureState;
  const dot2::wire::Certificate& fields = certificate.fields();
  const State state = certificate.signature_state;
  std::string text =
      row("key", fields.implicit ? "implicit (ECQV), on its issuer's curve" : name_of(fields.key.curve));
  text += row("issuer", fields.self_signed() ? "itself" : to_hex(fields.issuer));
  if (!fields.implicit) {
    text += row("signature", fmt::format("{}, {}", name_of(fields.signature.curve()),
                                         state == State::valid     ? "valid"
                                         : state == State::invalid ? "INVALID"
                                                                   : "unchecked"));
  }
  text += row("valid", time_text(fields.validity.start) + " to " + time_text(fields.validity.end));
  if (fields.region) text += rows("region", region_words(*fields.region));
  text += rows("may sign", permission_words(fields.permissions)) +
          rows("may grant", issuing_words(fields.issuing));
  if (fields.crl_series != 0)
    text += row("CRL series", fmt::format("{} of CRACA {}", fields.crl_series, to_hex(fields.craca)));
  if (const std::optional<dot2::wire::Linkage>& linkage = fields.linkage) {
    text += row("linkage", fmt::format("{} in period {}", to_hex(linkage->value), linkage->period));
    if (!linkage->group_value.empty())
      text += row("group", fmt::format("{} at index {}", to_hex(linkage->group_value), linkage->group_index));
  }
  return text + row("known as", certificate.is_anchor       ? "an anchor"
                                : certificate.is_configured ? "part of the trust directory"
                                                            : "");
}

std::string explain_revocations(const dot2::wire::RevocationList& list) {
  using Kind = dot2::wire::RevocationList::Kind;
  std::string text = fmt::format("{} revocation list, {}\n", list.kind == Kind::etsi ? "ETSI" : "IEEE 1609.2",
                                 list.is_full ? "full" : "delta");
  if (list.kind != Kind::etsi)
    text += row("applies to", fmt::format("series {} of CRACA {}", list.series, to_hex(list.craca)));
  if (list.kind == Kind::linkage) {
    return text +
           row("revokes", fmt::format("{} and {}, from period {}", counted(list.devices.size(), "device"),
                                      counted(list.groups.size(), "group"), list.period));
  }
  Words ids = {counted(list.ids.size(), "certificate")};
  for (size_t i = 0; i < std::min(ids_shown, list.ids.size()); ++i) ids.push_back(to_hex(list.ids[i]));
  if (list.ids.size() > ids_shown) ids.emplace_back("...");
  return text + rows("revokes", ids);
}

std::string explain_trust(const dot2::wire::TrustList& list) {
  constexpr std::array<std::string_view, 5> roles = {"root", "enrolment authority", "authority", "centre",
                                                     "manager"};
  std::string text =
      fmt::format("Trust list of a {}, {}, number {}\n", list.is_from_manager ? "manager" : "root",
                  list.is_full ? "full" : "delta", list.sequence);
  for (const dot2::wire::TrustList::Command& command : list.commands) {
    text +=
        command.added
            ? row("adds",
                  fmt::format("{} {}", roles.at(static_cast<size_t>(command.role)),
                              title_of(dot2::Certificate(dot2::wire::canonical_encoding(*command.added)))))
            : row("deletes", to_hex(command.deleted));
    if (!command.url.empty()) text += row("  at", command.url);
  }
  for (const dot2::wire::TrustList::Centre& centre : list.centres) {
    text += row(centre.roots.empty() ? "deletes" : "centre", centre.url);
    for (const ByteView root : centre.roots) text += row("  for root", to_hex(root));
  }
  return text;
}

std::string explain_neighbor(const scheme::Record& record) {
  const scheme::NeighborFacts& facts = *record.neighbor;
  const auto address = [](const std::optional<Ipv6Address>& value) { return value ? to_text(*value) : ""; };
  Words prefixes;
  for (const Ipv6Prefix& prefix : facts.prefixes) prefixes.push_back(to_text(prefix));
  return row("message", facts.message) + row("address", to_text(facts.address)) +
         row("target", address(facts.target)) + row("destination", address(facts.destination)) +
         row("link layer", link_layer_text(facts.link_layer_address)) + rows("prefixes", prefixes) +
         row("nonce", facts.nonce) + row("CGA", facts.cga) + row("signature", name_of(record.signature)) +
         row("proves", public_name(record.proves));
}

}  // namespace

std::string explain_chain(const dot2::Certificate& lowest, dot2::CertificateStore& store) {
  std::string text = "Certificate " + title_of(lowest) + '\n' + explain_certificate(lowest);
  dot2::CertificatePtr held;
  const dot2::Certificate* link = &lowest;
  for (size_t length = 1; !link->fields().self_signed() && length <= limits::chain_length; ++length) {
    const std::string wanted = to_hex(link->fields().issuer);
    held = link->issuer ? link->issuer : store.find(link->fields().issuer);
    if (!held) return text.append("Issued by ").append(wanted).append(", which is missing\n");
    link = held.get();
    text += "Issued by " + title_of(*link) + '\n' + explain_certificate(*link);
  }
  return text;
}

std::string explain_chain(const send::x509::Chain& chain) {
  namespace x509 = send::x509;
  std::string text;
  for (auto link = chain.begin(); link != chain.end(); ++link) {
    const x509::Validity validity = x509::validity_of({*link});
    Words addresses;
    for (const Ipv6Range& range : x509::addresses_of({link, chain.end()}))
      addresses.push_back(to_text(range.first) + " to " + to_text(range.last));
    text += (text.empty() ? "X.509 certificate " : "Issued by ") + printable(x509::subject_of(*link)) + '\n' +
            row("valid", to_iso8601(validity.from) + " to " + to_iso8601(validity.until)) +
            rows("addresses", addresses) + row("usage", x509::is_for_a_router(*link) ? "router" : "");
  }
  return x509::is_self_signed(chain.back())
             ? text
             : text + "Issued by " + printable(x509::issuer_of(chain.back())) + '\n';
}

std::string explain_list(const dot2::SignedList& list) {
  return (list.revocations ? explain_revocations(*list.revocations) : explain_trust(list.trust.value())) +
         row("issued", list.issued() == 0 ? "" : time_text(list.issued())) +
         row("next update",
             time_text(list.next_update()) +
                 (link::to_wall_time(list.next_update()) < wall_now() ? ", which has passed" : ""));
}

std::string explain_list(const dot2::ManagerLink& link) {
  return "Link certificate of a manager\n" +
         row("successor", to_hex(link.successor.last(sizeof(dot2::HashedId8)))) +
         row("issued", link.data.header.generation_time ? time_text(*link.data.header.generation_time) : "");
}

std::string explain_list(const dot2::ElectorsList& list) {
  dot2::CarriedCertificates carried;
  dot2::add_carried(list, carried);
  const auto titles = [&](const std::vector<ByteView>& hashes) {
    Words words;
    for (const ByteView hash : hashes) {
      const dot2::wire::Certificate* const found = carried.find(hash);
      words.push_back(found != nullptr ? title_of(dot2::Certificate(dot2::wire::canonical_encoding(*found)))
                                       : to_hex(hash.last(sizeof(dot2::HashedId8))) + ", not attached");
    }
    return words;
  };
  return fmt::format("Electors' list of IEEE 1609.2.1, number {}\n", list.sequence) +
         row("series", to_hex(list.series)) + row("effective", time_text(list.effective)) +
         rows("electors", titles(list.electors)) + rows("roots", titles(list.roots)) +
         rows("removes", titles(list.removed_roots)) +
         row("next quorum", list.quorum ? std::to_string(*list.quorum) : "") +
         row("signatures", std::to_string(list.signatures.size()));
}

std::string explain_status_file(ByteView file) {
  Reader whole(file);
  const auto scms =
      dot2::wire::scms_file_in(dot2::wire::read_signed_data(whole).payload.value_or(ByteView()));
  if (!scms || scms->content != dot2::wire::ScmsContent::status) return "";
  Reader in(scms->body);
  const dot2::wire::ScmsStatus status = dot2::wire::read_scms_status(in);
  if (!in.ok()) return "";
  std::string text = "Status file of IEEE 1609.2.1, with the time of each last change\n";
  for (const auto& [craca, series, changed] : status.revocation_lists)
    text += row("revocations",
                fmt::format("series {} of CRACA {}, {}", series, to_hex(craca), time_text(changed)));
  for (const auto& [series, sequence, changed] : status.electors_lists)
    text += row("electors",
                fmt::format("number {} of series {}, {}", sequence, to_hex(series), time_text(changed)));
  return text + row("chain file", time_text(status.chain_file));
}

std::string explain_key(const keyed::KeyFile& key) {
  std::string text = fmt::format("Key {}\n", to_hex(name_of(key))) + row("kind", kind_of(key));
  if (const auto* rapid = std::get_if<keyed::RapidPublic>(&key)) return text + rapid_rows(*rapid);
  if (const auto* rapid = std::get_if<keyed::RapidPrivate>(&key))
    return text + rapid_rows(rapid->public_part);
  if (const auto* member = std::get_if<keyed::GroupMember>(&key))
    return text + group_rows(*member) + row("member", std::to_string(member->number));
  if (const auto* authority = std::get_if<keyed::GroupAuthority>(&key))
    return text + group_rows(*authority) +
           row("revoked", fmt::format("{}", fmt::join(authority->revoked, ", ")));
  return text;
}

std::string explain_frame(const scheme::Record& record) {
  const auto time = [](std::optional<WallTime> value) { return value ? to_iso8601(*value) : ""; };
  std::string text = fmt::format("Frame {}\n", record.frame);
  if (record.psid) text += row("service", fmt::format("PSID {} {}", *record.psid, record.scheme));
  if (record.btp_port) text += row("BTP port", std::to_string(*record.btp_port));
  text += row("generated", time(record.generated)) + row("received", time(record.received));
  if (record.neighbor != nullptr) return text + explain_neighbor(record);
  if (record.signed_bytes.empty()) return text;
  if (record.signed_bytes[0] == keyed::compact_marker) {
    return text + row("key", to_hex(record.signer)) + row("pseudonym", to_hex(record.pseudonym)) +
           row("signature", name_of(record.signature)) + row("proves", public_name(record.proves)) +
           row("payload", to_hex(record.payload.value_or(ByteView())));
  }

  Reader in(record.signed_bytes);
  const dot2::wire::SignedData data = dot2::wire::read_signed_data(in);
  if (data.header.expiry_time) text += row("expires", time_text(*data.header.expiry_time));
  if (data.header.generation_location)
    text += row("location", position_text(*data.header.generation_location));
  text += row("region", public_name(record.region)) + row("content", public_name(record.content));
  if (!record.signer.empty())
    text +=
        row("signer", to_hex(record.signer) + (data.signer_digest.empty() ? ", attached" : ", by digest"));
  text += row("signature", fmt::format("{}, {}", name_of(data.signature.curve()), name_of(record.signature)));
  return text + row("payload", to_hex(record.payload.value_or(ByteView())));
}

}  // namespace v2xauth::cli
