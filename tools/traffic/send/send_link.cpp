#include "tools/traffic/send/send_link.hpp"

#include "crypto/openssl/random.hpp"
#include "link/writer.hpp"

namespace v2xauth::traffic {
namespace {

using crypto::HashAlgorithm;
using link::NdType;
using send::NdOption;

constexpr size_t shared_rsa_keys = 3;
constexpr Ipv6Address link_local_prefix = {0xfe, 0x80};

Ipv6Address address(std::string_view text) { return parse_ipv6_address(text).value(); }

/// A locally administered MAC address.
MacAddress mac_of(size_t number) {
  return {0x06,
          0x5e,
          0x4d,
          static_cast<uint8_t>(number >> 16),
          static_cast<uint8_t>(number >> 8),
          static_cast<uint8_t>(number)};
}

Ipv6Address solicited_node_of(const Ipv6Address& target) {
  Ipv6Address group = address("ff02::1:ff00:0");
  std::copy(target.end() - 3, target.end(), group.end() - 3);
  return group;
}

Bytes advertised_by(const SendNode& router) {
  constexpr unsigned on_link_and_autonomous = 0xc0;
  const Ipv6Prefix prefix = parse_ipv6_prefix(link_prefix).value();
  link::Writer information;
  information.u8(prefix.length).u8(on_link_and_autonomous).u32(86400).u32(14400).u32(0).raw(prefix.address);
  link::Writer body;
  body.u8(64).u8(0).u16(1800).u32(0).u32(0);  // Hop limit, flags, lifetime and two timers.
  return body.raw(nd_option(NdOption::source_link_layer_address, router.mac))
      .raw(nd_option(NdOption::prefix_information, information.bytes()))
      .bytes();
}

}  // namespace

SendLink::SendLink(const std::filesystem::path& directory, size_t hosts)
    : router_{.key = load_router_key(directory), .mac = mac_of(0)}, hosts_(hosts) {
  router_.generate_address(link_local_prefix);
}

void SendLink::prepare() {
  for (size_t number = 0; number < hosts_.size(); ++number) host(number);
}

const SendNode& SendLink::host(size_t number) {
  std::unique_ptr<SendNode>& node = hosts_[number];
  if (node) return *node;
  constexpr std::array<uint8_t, 4> algorithms = {0, 9, 1, 0};
  const size_t kind = number % algorithms.size();
  const bool has_rsa = kind % 2 == 0;
  if (has_rsa && rsa_keys_.size() < shared_rsa_keys)
    rsa_keys_.push_back(crypto::KeyPair::generate("rsa2048"));
  node = std::make_unique<SendNode>(
      SendNode{.key = has_rsa ? rsa_keys_[number / 2 % rsa_keys_.size()] : crypto::KeyPair::generate("p256"),
               .algorithm = algorithms[kind],
               .hash = kind == 0 ? HashAlgorithm::sha1 : HashAlgorithm::sha256,
               .mac = mac_of(number + 1)});
  node->generate_address(number % 3 == 2 ? parse_ipv6_prefix(link_prefix).value().address
                                         : link_local_prefix);
  return *node;
}

void SendLink::plan_exchange() {
  enum Kind : uint8_t { detection, router_discovery, resolution, redirection };
  // Most of a link's traffic resolves addresses. The length is prime, so that each host gets every kind.
  constexpr std::array kinds = {detection,  router_discovery, resolution, redirection,
                                resolution, resolution,       resolution};
  const Kind kind = kinds[exchanges_ % kinds.size()];
  const SendNode& asker = host(exchanges_ % hosts_.size());
  const SendNode& other = hosts_.size() > 1 ? host((exchanges_ + 1) % hosts_.size()) : router_;
  ++exchanges_;

  Bytes nonce(6);
  crypto::randomise(nonce);
  const Bytes own_address = nd_option(NdOption::source_link_layer_address, asker.mac);
  const auto ask = [&](NdType type, const Ipv6Address& source, const Ipv6Address& group,
                       const link::Writer& body) {
    waiting_.push_back({{type, source, group, {}, body.bytes(), nonce}, &asker});
  };
  const auto answer = [&](NdType type, const SendNode& sender, const Bytes& body) {
    waiting_.push_back(
        {{type, sender.address, asker.address, asker.mac, body, type == NdType::redirect ? Bytes() : nonce},
         &sender});
  };
  constexpr uint32_t solicited_and_override = 0x6000'0000;
  switch (kind) {
    case detection:
      ask(NdType::neighbor_solicitation, {}, solicited_node_of(asker.address),
          link::Writer().u32(0).raw(asker.address));
      break;
    case router_discovery:
      ask(NdType::router_solicitation, asker.address, address("ff02::2"),
          link::Writer().u32(0).raw(own_address));
      answer(NdType::router_advertisement, router_, advertised_by(router_));
      break;
    case resolution:
      ask(NdType::neighbor_solicitation, asker.address, solicited_node_of(other.address),
          link::Writer().u32(0).raw(other.address).raw(own_address));
      answer(NdType::neighbor_advertisement, other,
             link::Writer()
                 .u32(solicited_and_override)
                 .raw(other.address)
                 .raw(nd_option(NdOption::target_link_layer_address, other.mac))
                 .bytes());
      break;
    case redirection: {
      // The router may declare only its own addresses to be on the link.
      Ipv6Address on_link = parse_ipv6_prefix(link_prefix).value().address;
      std::copy(other.address.begin() + 8, other.address.end(), on_link.begin() + 8);
      answer(NdType::redirect, router_, link::Writer().u32(0).raw(on_link).raw(on_link).bytes());
      break;
    }
  }
}

Bytes SendLink::next(WallTime time, Forgery forgery) {
  if (waiting_.empty()) plan_exchange();
  Message message = std::move(waiting_.front());
  waiting_.erase(waiting_.begin());
  // Two equal Redirects within one tick of the timestamp would be duplicates.
  constexpr Microseconds tick(16);
  if (message.spec.type == NdType::redirect) time = last_redirect_ = std::max(time, last_redirect_ + tick);
  message.spec.time = time;
  return send_frame(message.spec, *message.sender, forgery);
}

}  // namespace v2xauth::traffic
