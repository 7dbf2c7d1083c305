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

std::optional<ScmsFile> scms_file_in(ByteView bytes) {
  constexpr uint8_t scms_version = 2;
  Reader in(unsecured_data_in(bytes).value_or(bytes));
  ScmsContent content = ScmsContent::composite_crl;
  // Some providers omit the ScmsPdu around a composite CRL, which is then recognised by its first list.
  const bool has_pdu = !in.rest().empty() && in.rest()[0] == scms_version;
  if (has_pdu) {
    in.skip(1);
    coer::read_choice(in);  // The interface, whose number differs between editions.
    content = static_cast<ScmsContent>(coer::read_choice(in));
  }
  if (content == ScmsContent::composite_crl && in.u8() != 0) return std::nullopt;
  const ScmsFile file{content, in.rest()};
  if (!has_pdu && (coer::read_unsigned(in) == 0 || !as_text(in.rest()).starts_with("\x03\x81")))
    return std::nullopt;
  return in.ok() && content <= ScmsContent::status ? std::optional(file) : std::nullopt;
}

Certificates read_chain_file(Reader& in) {
  in.entering("chain file");
  coer::Presence(in, 1).next();  // The extension bit. Extensions come after the fields read here.
  if (in.u8() != dot2_version || coer::read_choice(in) != 0)
    in.malformed("it does not start with the electors' list");
  coer::read_octets(in);
  return Certificates::read(in);
}

}  // namespace v2xauth::dot2::wire
