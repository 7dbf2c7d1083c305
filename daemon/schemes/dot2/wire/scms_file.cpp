#include "schemes/dot2/wire/scms_file.hpp"

namespace v2xauth::dot2::wire {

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
