#include "tools/traffic/send/send_writer.hpp"

#include "crypto/hash/hash.hpp"
#include "crypto/openssl/random.hpp"
#include "crypto/search/searcher.hpp"
#include "link/ethernet.hpp"
#include "link/writer.hpp"
#include "schemes/send/cga.hpp"

namespace v2xauth::traffic {
namespace {

using send::NdOption;

size_t padding_for(size_t body_bytes) { return (8 - (2 + body_bytes) % 8) % 8; }

Bytes signature_option(const NdSpec& spec, const SendNode& sender, ByteView covered, Forgery forgery) {
  Bytes signed_bytes;
  send::write_signed_bytes(signed_bytes, spec.source, spec.destination, covered);
  Bytes signature = sender.key.sign(digest_of(sender.hash, signed_bytes));
  if (forgery == Forgery::changed_signature) signature.back() ^= 1;
  Reader parameters(sender.parameters);
  const crypto::Digest key_hash = digest_of(sender.algorithm == 0 ? crypto::HashAlgorithm::sha1 : sender.hash,
                                            send::read_cga_parameters(parameters).key.encoding);
  const size_t stated_padding =
      sender.algorithm == 0 ? 0 : padding_for(2 + send::key_hash_bytes + signature.size());
  return nd_option(NdOption::signature, link::Writer()
                                            .u8(stated_padding)
                                            .u8(sender.algorithm)
                                            .raw(key_hash.view().first(send::key_hash_bytes))
                                            .raw(signature)
                                            .bytes());
}

}  // namespace

void SendNode::generate_address(const Ipv6Address& prefix) {
  constexpr unsigned sec = 1;
  constexpr auto sha1 = crypto::HashAlgorithm::sha1;
  const Bytes public_key = key.public_der();
  const auto searcher = std::move(crypto::search::make_lane_searchers().back());
  for (parameters.clear(); parameters.empty();) {
    auto first = crypto::random_array<crypto::search::Modifier>();
    first[12] = 0;  // Keeps the last word from overflowing.
    if (const auto steps = searcher->find(send::cga::puzzle_for(public_key, sec, sha1), first, 1 << 24))
      parameters = send::write_cga_parameters(crypto::search::advanced(first, *steps),
                                              ByteView(prefix).first(8), 0, public_key);
  }
  address = send::cga::address_of(parameters, sec, sha1);
}

Bytes nd_option(NdOption type, ByteView body) {
  const Bytes padding(padding_for(body.size()));
  return link::Writer()
      .u8(static_cast<uint8_t>(type))
      .u8((2 + body.size() + padding.size()) / 8)
      .raw(body)
      .raw(padding)
      .bytes();
}

Bytes send_frame(const NdSpec& spec, const SendNode& sender, Forgery forgery) {
  const auto microseconds = static_cast<uint64_t>(spec.time.time_since_epoch().count());
  const uint64_t ticks = microseconds / 1'000'000 << 16 | (microseconds % 1'000'000 << 16) / 1'000'000;
  link::Writer out;
  out.u8(static_cast<uint8_t>(spec.type)).u8(0).u16(0).raw(spec.body);
  out.raw(nd_option(
      NdOption::cga,
      link::Writer().u8(padding_for(2 + sender.parameters.size())).u8(0).raw(sender.parameters).bytes()));
  if (!spec.nonce.empty()) out.raw(nd_option(NdOption::nonce, spec.nonce));
  out.raw(nd_option(NdOption::timestamp, link::Writer().number(0, 6).number(ticks, 8).bytes()));
  Bytes message = out.bytes();
  const Bytes signature = signature_option(spec, sender, message, forgery);
  // Forge by changing a reserved byte of the timestamp option, so that only the signature is wrong.
  if (forgery == Forgery::changed_message) message[message.size() - 9] ^= 1;

  link::Writer headers;
  if (is_multicast(spec.destination)) {
    headers.u16(0x3333).raw(ByteView(spec.destination).last(4));
  } else {
    headers.raw(spec.destination_mac);
  }
  headers.raw(sender.mac)
      .u16(link::ethertype_ipv6)
      .u32(uint32_t{6} << 28)
      .u16(0)
      .u8(0)
      .u8(link::nd_hop_limit);
  Bytes frame = headers.raw(spec.source).raw(spec.destination).raw(message).raw(signature).bytes();
  link::finish_icmpv6_packet(std::span(frame).subspan(link::ethernet_header_bytes));
  return frame;
}

}  // namespace v2xauth::traffic
