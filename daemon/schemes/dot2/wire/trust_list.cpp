#include "schemes/dot2/wire/trust_list.hpp"

namespace v2xauth::dot2::wire {
namespace {

using Role = TrustList::Role;

void read_addition(Reader& in, TrustList& list) {
  const auto role = static_cast<Role>(coer::read_choice(in));
  if (role == Role::distribution_centre) {
    TrustList::Centre& centre = list.centres.emplace_back(TrustList::Centre{as_text(coer::read_octets(in))});
    coer::read_sequence(in, [&] { centre.roots.push_back(in.take(hashed_id8_bytes)); });
    return;
  }
  if (role > Role::manager) {
    coer::read_octets(in);  // An extension.
    return;
  }
  const bool has_option = role != Role::authorization_authority && coer::Presence(in, 1).next();
  list.commands.push_back({role, read_certificate(in)});
  // The OPTIONAL field is a second URL for an enrolment authority, and otherwise the previous certificate.
  if (has_option && role != Role::enrolment_authority) read_certificate(in);
  in.entering("trust list");
  if (role != Role::root) list.commands.back().url = as_text(coer::read_octets(in));
  if (has_option && role == Role::enrolment_authority) coer::read_octets(in);
}

void read_command(Reader& in, TrustList& list) {
  enum Command { add, remove };
  enum Removal { of_certificate, of_centre };
  const unsigned command = coer::read_choice(in);
  if (command == add) return read_addition(in, list);
  const std::optional removal = command == remove ? std::optional(coer::read_choice(in)) : std::nullopt;
  if (removal == of_certificate) return list.commands.push_back({.deleted = in.take(hashed_id8_bytes)});
  const ByteView content = coer::read_octets(in);
  if (removal == of_centre) list.centres.push_back({as_text(content)});
}

}  // namespace

EtsiContent read_etsi_content_type(Reader& in) {
  if (in.u8() != 1) in.unsupported("only version 1 is handled");
  return static_cast<EtsiContent>(coer::read_choice(in));
}

std::optional<Refusal> read_trust_list(ByteView payload, TrustList& list) {
  Reader in(payload, "trust list");
  in.within(payload.size(), [&] {
    const EtsiContent content = read_etsi_content_type(in);
    list = {.is_from_manager = content == EtsiContent::manager_list};
    if (!list.is_from_manager && content != EtsiContent::root_list) in.malformed("it is some other message");
    const bool extended = coer::Presence(in, 1).next();
    if (coer::read_signed(in) != 1) in.unsupported("only version 1 is handled");
    list.next_update = link::read_time32(in);
    list.is_full = in.u8() != 0;
    list.sequence = in.u8();
    coer::read_sequence(in, [&] { read_command(in, list); });
    if (extended) coer::skip_extensions(in);
  });
  return in.refusal();
}

std::optional<Refusal> read_manager_link(ByteView payload, ByteView& successor) {
  enum Hash { sha256, sha384 };
  Reader in(payload, "link certificate");
  if (read_etsi_content_type(in) != EtsiContent::manager_link) in.malformed("it is some other message");
  coer::read_open_type(in, [&] {
    const bool extended = coer::Presence(in, 1).next();
    in.skip(4);  // The end of the signer's certificate. A unit that catches up must follow old links too.
    const unsigned hash = coer::read_choice(in);
    if (hash > sha384) in.unsupported("unknown kind of hash");
    hash == sha256 ? void(successor = in.take(32))
                   : coer::read_open_type(in, [&] { successor = in.take(48); });
    if (extended) coer::skip_extensions(in);
  });
  return in.refusal();
}

}  // namespace v2xauth::dot2::wire
