#include "schemes/send/key_info.hpp"

#include "schemes/send/der.hpp"

namespace v2xauth::send {
namespace {

constexpr std::string_view rsa_encryption = "\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01";
constexpr std::string_view ec_public_key = "\x2a\x86\x48\xce\x3d\x02\x01";

void read_algorithm(Reader& in, KeyInfo& key) {
  const std::string_view algorithm = as_text(in.take(der::read_header(in, der::object_identifier)));
  if (algorithm == rsa_encryption) {
    key.kind = KeyInfo::Kind::rsa;
    if (!in.rest().empty()) in.within(der::read_header(in, der::null), [] {});
  } else if (algorithm == ec_public_key && !in.rest().empty() && in.rest()[0] == der::object_identifier) {
    key.kind = KeyInfo::Kind::named_curve;
    key.curve = in.take(der::read_header(in, der::object_identifier));
  } else {
    in.skip(in.rest().size());
  }
}

void read_key_bits(Reader& in, KeyInfo& key) {
  if (in.u8() != 0) in.malformed("the key is not a whole number of bytes");
  if (key.kind == KeyInfo::Kind::rsa) {
    const auto [modulus, exponent] = der::read_two_numbers(in);
    key.modulus = modulus;
    key.exponent = exponent;
  } else {
    key.point = in.take(in.rest().size());
  }
}

}  // namespace

KeyInfo read_key_info(Reader& in) {
  in.entering("public key");
  const ByteView start = in.rest();
  KeyInfo key;
  in.within(der::read_header(in, der::sequence), [&] {
    in.within(der::read_header(in, der::sequence), [&] { read_algorithm(in, key); });
    in.within(der::read_header(in, der::bit_string), [&] { read_key_bits(in, key); });
  });
  key.encoding = in.since(start);
  return key;
}

KeyInfo read_certified_key(Reader& in) {
  KeyInfo key;
  in.within(der::read_header(in, der::sequence), [&] {
    der::read_header(in, der::sequence);
    if (!in.rest().empty() && in.rest()[0] == der::explicit_0) in.skip(der::read_header(in, der::explicit_0));
    // The serial number, algorithm, issuer, validity and subject.
    for (const der::Tag tag : {der::integer, der::sequence, der::sequence, der::sequence, der::sequence})
      in.skip(der::read_header(in, tag));
    key = read_key_info(in);
    in.skip(in.rest().size());
  });
  return key;
}

}  // namespace v2xauth::send
