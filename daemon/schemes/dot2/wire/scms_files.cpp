#include "schemes/dot2/wire/scms_files.hpp"

#include "base/limits.hpp"

namespace v2xauth::dot2::wire {
namespace {

std::vector<ByteView> read_certificate_hashes(Reader& in, size_t size) {
  std::vector<ByteView> hashes;
  coer::read_sequence(in, [&] { hashes.push_back(in.take(size)); });
  return hashes;
}

void read_signed_part(Reader& in, ElectorsList& list) {
  const ByteView start = in.rest();
  const bool extended = coer::Presence(in, 1).next();
  if (in.u8() != full_list_type) in.malformed("its two types differ");
  list.series = in.take(series_bytes);
  list.sequence = in.u16();
  list.effective = link::read_time32(in);
  list.electors = read_certificate_hashes(in, elector_hash_bytes);
  read_certificate_hashes(in, elector_hash_bytes);  // Whoever is not approved is removed anyway.
  list.roots = read_certificate_hashes(in, root_hash_bytes);
  list.removed_roots = read_certificate_hashes(in, root_hash_bytes);
  if (extended) {
    coer::read_extensions(in, [&](size_t extension, ByteView content) {
      if (extension != 0) return;
      Reader number(content);
      const int64_t quorum = coer::read_signed(number);
      if (quorum < 1) in.malformed("its quorum is not 1 or more");
      list.quorum = quorum;
    });
  }
  list.to_be_signed = in.since(start);
}

}  // namespace

std::optional<ScmsFile> scms_file_in(ByteView bytes) {
  const std::optional<ByteView> unwrapped = unsecured_data_in(bytes);
  ScmsFile file{ScmsContent::composite_crl, unwrapped.value_or(bytes)};
  if (unwrapped)
    file.wrapped_bytes = static_cast<size_t>(unwrapped->data() - bytes.data()) + unwrapped->size();
  Reader in(file.pdu);
  const bool has_pdu = !in.rest().empty() && in.rest()[0] == scms_version;
  if (has_pdu) {
    in.skip(1);
    coer::read_choice(in);  // The interface, whose number differs between editions.
    file.content = static_cast<ScmsContent>(coer::read_choice(in));
  }
  file.body = in.rest();
  if (has_pdu) return in.ok() && file.content <= ScmsContent::status ? std::optional(file) : std::nullopt;

  // Some providers omit the ScmsPdu around a composite CRL, which is then recognised by its first list.
  if (in.u8() != 0) return std::nullopt;
  const char* const first_list = coer::read_unsigned(in) > 0 ? "\x03\x81" : "\x03\x80";
  return as_text(in.rest()).starts_with(first_list) ? std::optional(file) : std::nullopt;
}

ElectorsList read_electors_list(const ScmsFile& file, Reader& in) {
  in.entering("electors' list");
  ElectorsList list;
  if (in.u8() != full_list_type) in.unsupported("only full lists are handled");
  coer::read_open_type(in, [&] { read_signed_part(in, list); });
  coer::read_open_type(in, [&] { list.certificates = Certificates::read(in); });
  coer::read_sequence(in, [&] {
    if (list.signatures.size() == limits::electors) in.unsupported("it has too many signatures");
    list.signatures.push_back(read_signed_data(in));
  });
  list.encoding = in.since(file.pdu);
  return list;
}

bool signs_list(ByteView payload, const ElectorsList& list, ByteView hash) {
  const std::optional<ScmsFile> file = scms_file_in(payload);
  if (!file || file->content != ScmsContent::list_signature) return false;
  Reader in(file->body);
  return same_bytes(in.take(series_bytes), list.series) && in.u8() == full_list_type &&
         in.u16() == list.sequence && same_bytes(in.rest(), hash);
}

ScmsStatus read_scms_status(Reader& in) {
  in.entering("status file");
  ScmsStatus status;
  coer::Presence(in, 2).next();  // The optional fields and extensions come after those that are read here.
  for (std::vector<ScmsStatus::Entry>* entries : {&status.revocation_lists, &status.electors_lists}) {
    coer::read_sequence(in, [&] {
      const bool extended = coer::Presence(in, 1).next();
      entries->push_back({in.take(hashed_id8_bytes), in.u16(), link::read_time32(in)});
      if (extended) coer::skip_extensions(in);
    });
  }
  status.chain_file = link::read_time32(in);
  return status;
}

}  // namespace v2xauth::dot2::wire
