#include "schemes/dot2/wire/trust_list.hpp"

namespace v2xauth::dot2::wire {
namespace {

using Role = TrustList::Role;

void read_addition(Reader& in, TrustList& list) {
  const auto role = static_cast<Role>(coer::read_choice(in));
  if (role >= Role::distribution_centre && role != Role::manager) {
    coer::read_octets(in);  // The centre's address, or the whole of an extension.
    if (role == Role::distribution_centre) coer::read_sequence(in, [&] { in.skip(hashed_id8_bytes); });
    return;
  }
  const bool has_option = role != Role::authorization_authority && coer::Presence(in, 1).next();
  list.commands.push_back({role, read_certificate(in)});
  // The OPTIONAL field is a second URL for an enrolment authority, and otherwise the previous certificate.
  if (has_option && role != Role::enrolment_authority) read_certificate(in);
  in.entering("trust list");
  if (role != Role::root) coer::read_octets(in);
  if (has_option && role == Role::enrolment_authority) coer::read_octets(in);
}

void read_command(Reader& in, TrustList& list) {
  enum Command { add, remove };
  constexpr unsigned of_certificate = 0;
  const unsigned command = coer::read_choice(in);
  if (command == add) {
    read_addition(in, list);
  } else if (command == remove && coer::read_choice(in) == of_certificate) {
    list.commands.push_back({.deleted = in.take(hashed_id8_bytes)});
  } else {
    coer::read_octets(in);
  }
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

}  // namespace v2xauth::dot2::wire
