#include "schemes/send/scheme.hpp"

#include "crypto/hash/hash.hpp"
#include "scheme/freshness.hpp"
#include "schemes/send/cga.hpp"
#include "schemes/send/history.hpp"
#include "schemes/send/signature.hpp"

namespace v2xauth::send {
namespace {

class SendScheme final : public scheme::Scheme {
 public:
  SendScheme(RouterPaths& routers, const scheme::Policy& policy, const Settings& settings)
      : policy_(policy), settings_(settings), routers_(routers), history_(policy, settings) {}

  size_t admit(const scheme::Burst& burst) override {
    for (scheme::Packet* packet : burst.packets) admit(*packet, burst);
    return burst.packets.size();
  }

  /// Checks that depend on earlier messages are made here, because those messages are concluded by now.
  void conclude(scheme::Packet& packet, std::span<const crypto::Verdict> /*verdicts*/) override {
    Notes& notes = packet.notes<Notes>();
    const NdMessage& message = notes.message;
    if (packet.record.signature == crypto::Verdict::bad_key)
      flag_invalid(packet, "the key is not a point of its curve");
    if (!packet.refusal && message.is_from_router() && notes.trust_edition != routers_.edition())
      check_router(packet, notes);
    if (packet.refusal) return;

    const WallTime present = packet.replay_entry.present;
    if (!message.is_solicitation() && !message.nonce.empty()) {
      const bool is_solicited = history_.is_solicited(message, present);
      notes.facts.nonce = is_solicited ? "matched" : "unmatched";
      if (!is_solicited && settings_.match_nonces)
        packet.refusal_unless_repeat = {Outcome::stale, "its nonce is not that of a recent solicitation"};
    }
    if (auto refusal = history_.check_timestamp(notes.peer, message, present))
      packet.refusal_unless_repeat = std::move(refusal);
  }

  void accept(scheme::Packet& packet) override {
    const Notes& notes = packet.notes<Notes>();
    history_.remember(notes.peer, notes.message, packet.replay_entry.present);
  }

 private:
  /// Per-packet storage, which the record's views and the job's data point into.
  struct Notes final : scheme::PacketNotes {
    NdMessage message;
    scheme::NeighborFacts facts;
    Bytes key;
    SendPeer peer;
    Bytes signed_bytes;
    Bytes job_data;
    Bytes clean_packet;
    uint64_t trust_edition = 0;
  };

  void admit(scheme::Packet& packet, const scheme::Burst& burst) {
    Notes& notes = packet.notes<Notes>();
    Reader in(packet.envelope.content);
    const NdMessage& message = notes.message = read_neighbor_discovery(in);
    packet.refusal = in.refusal();
    describe(packet, notes);
    if (!message.is_complete) return;

    if (message.type == NdType::path_advertisement) learn_certificates(packet, message);
    const std::optional<KeyInfo> key = check_address(packet, notes);
    if (message.signatures.empty()) {
      if (!packet.refusal || packet.refusal->outcome == Outcome::bad_address)
        packet.refusal = {Outcome::not_signed, "it has no Signature option"};
    } else if (burst.is_unwanted(link::ServiceId::neighbor_discovery())) {
      packet.refusal = {Outcome::skipped, "not wanted"};
    } else {
      admit_signed(packet, notes, key);
    }
    if (packet.refusal && !burst.check_refused) packet.job = {};
  }

  static void describe(scheme::Packet& packet, Notes& notes) {
    const NdMessage& message = notes.message;
    scheme::NeighborFacts& facts = notes.facts;
    std::vector<Ipv6Prefix> prefixes = std::move(facts.prefixes);
    prefixes.clear();
    facts = {.message = name_of(message.type),
             .cga = message.cga_parameters ? "invalid" : "absent",
             .address = message.claimed_address(),
             .target = message.target,
             .destination = message.redirected,
             .prefixes = std::move(prefixes),
             .is_router_advertisement = message.type == NdType::router_advertisement,
             .has_vlan_tag = packet.envelope.has_vlan_tag};
    scheme::Record& record = packet.record;
    record.scheme = "send";
    record.neighbor = &facts;
    if (!message.is_complete) return;

    facts.link_layer_address = message.link_layer_address;
    record.generated = message.timestamp;
    if (message.cga_parameters || !message.signatures.empty()) record.signer = facts.address;
    if (message.type != NdType::router_advertisement) return;
    for_each_option(message.options, [&](NdOption type, ByteView option) {
      if (type == NdOption::prefix_information) facts.prefixes.push_back(prefix_in(option));
    });
  }

  void learn_certificates(scheme::Packet& packet, const NdMessage& message) {
    for_each_option(message.options, [&](NdOption type, ByteView option) {
      if (!packet.refusal && type == NdOption::certificate && !certificate_in(option).empty())
        packet.refusal = routers_.learn_certificates(certificate_in(option));
    });
  }

  /// Verifies the CGA. Returns the key in the CGA option, even if the address does not match it.
  std::optional<KeyInfo> check_address(scheme::Packet& packet, Notes& notes) const {
    if (!notes.message.cga_parameters) return std::nullopt;
    Reader in(*notes.message.cga_parameters);
    const CgaParameters parameters = read_cga_parameters(in);
    packet.refuse(in.refusal());
    if (!in.ok()) return std::nullopt;
    const char* problem = nullptr;
    for (const crypto::HashAlgorithm algorithm : settings_.cga_hashes) {
      const char* const mismatch = cga::mismatch(notes.facts.address, parameters, algorithm);
      if (mismatch == nullptr) {
        notes.facts.cga = "valid";
        return parameters.key;
      }
      if (problem == nullptr) problem = mismatch;
    }
    packet.refuse(Refusal{Outcome::bad_address, problem != nullptr ? problem : "no hash is allowed"});
    return parameters.key;
  }

  /// Finds the key by its hash among the certificates, for a router that sends no CGA option.
  std::optional<KeyInfo> certified_key(scheme::Packet& packet, Notes& notes) const {
    ByteView found;
    for_each_option(notes.message.signatures, [&](NdOption, ByteView option) {
      if (found.empty() && notes.message.is_from_router())
        found = routers_.key_named(SignatureOption(option).key_hash);
    });
    if (found.empty()) {
      packet.refuse(
          Refusal{Outcome::unknown_signer, notes.message.is_from_router()
                                               ? "it has no CGA option, and no certificate has its key"
                                               : "it is signed, but has no CGA option with a key"});
      return std::nullopt;
    }
    Reader in(found);
    const KeyInfo key = read_key_info(in);
    packet.refuse(in.refusal());
    return in.ok() ? std::optional(key) : std::nullopt;
  }

  void admit_signed(scheme::Packet& packet, Notes& notes, std::optional<KeyInfo> key) {
    const NdMessage& message = notes.message;
    write_signed_bytes(notes.signed_bytes, message.source, message.destination, message.covered);
    packet.record.payload = ByteView(notes.signed_bytes).subspan(signed_message_offset);
    if (message.cga_parameters && cga::sec_of(notes.facts.address) > cga::highest_sec)
      packet.refuse(
          Refusal{Outcome::unsupported, "the address has a Sec above 2, for which no hash is registered"});
    if (message.type == NdType::neighbor_advertisement && message.target != message.source)
      packet.refuse(
          Refusal{Outcome::bad_address, "the advertisement's target is not its sender's own address"});
    if (!message.cga_parameters) key = certified_key(packet, notes);
    if (!key) return;

    notes.key.assign(key->encoding.begin(), key->encoding.end());
    const SignatureOption option = choose_signature(message.signatures, *key);
    const SignatureCheck check =
        prepare_signature(option, *key, notes.signed_bytes, settings_, packet, notes.job_data);
    packet.refuse(check.refusal);
    if (check.flaw != nullptr) flag_invalid(packet, check.flaw);
    if (!check.signature.empty()) write_clean_packet(packet, notes, option, check.signature.size());
    if (!message.timestamp) return;

    const bool is_certified = message.is_from_router() && check_router(packet, notes);
    packet.standing = is_certified ? scheme::Standing::proven : scheme::Standing::self_certified;
    packet.record.proves = message.cga_parameters ? scheme::Proof::address : scheme::Proof::identity;
    if (auto* const job = std::get_if<crypto::EcdsaJob>(&packet.job)) job->has_trusted_key = is_certified;
    check_time(packet, notes, *message.timestamp);
  }

  static void flag_invalid(scheme::Packet& packet, const char* flaw) {
    packet.record.signature = crypto::Verdict::invalid;
    packet.refusal_unless_repeat = {Outcome::bad_signature, flaw};
  }

  /// Rebuilds the packet without extension headers, padding bytes and later options, since none is signed.
  static void write_clean_packet(scheme::Packet& packet, Notes& notes, const SignatureOption& option,
                                 size_t signature_bytes) {
    Bytes& clean = notes.clean_packet;
    clean.clear();
    for (const ByteView part : {notes.message.ip_header, notes.message.covered, option.encoding})
      append(clean, part);
    std::ranges::fill(std::span(clean).last(option.padded_signature.size() - signature_bytes), 0);
    link::finish_icmpv6_packet(clean);
    packet.record.signed_bytes = clean;
  }

  /// Returns whether the router's certificate authorises the message.
  bool check_router(scheme::Packet& packet, Notes& notes) const {
    notes.trust_edition = routers_.edition();
    const NdMessage& message = notes.message;
    std::span<const Ipv6Prefix> on_link = notes.facts.prefixes;
    // A Redirect whose target is its destination declares that address on-link (RFC 3971, section 7.2).
    const Ipv6Prefix destination{message.redirected.value_or(Ipv6Address()), 128};
    if (message.redirected && message.redirected == message.target) on_link = {&destination, 1};
    const std::optional<Refusal> refusal = routers_.authorise(
        notes.key,
        {settings_.path_time.value_or(message.timestamp.value()), on_link, settings_.require_router_usage});
    packet.refuse(refusal);
    return !refusal;
  }

  void check_time(scheme::Packet& packet, Notes& notes, WallTime generated) const {
    const auto name_of = [](ByteView bytes) { return big_endian(ByteView(crypto::sha256(bytes)).first(8)); };
    // A host is identified by its CGA. A router is identified by its key, since anyone can pair that key with
    // any number of addresses, and routers on different links often share an address.
    const uint64_t key_name = notes.message.is_from_router() ? name_of(notes.key) : 0;
    notes.peer = {notes.facts.address, notes.message.cga_parameters ? 0 : key_name};
    packet.replay_entry = {.fingerprint = name_of(notes.signed_bytes) ^ key_name,
                           .signer = notes.message.is_from_router() ? key_name : peer_hash_(notes.peer)};
    packet.refuse(
        scheme::check_freshness(packet, policy_, {link::ServiceId::neighbor_discovery(), generated}));
  }

  const scheme::Policy& policy_;
  const Settings& settings_;
  RouterPaths& routers_;
  SendHistory history_;
  SendPeer::Hash peer_hash_;
};

}  // namespace

scheme::Registration make_scheme(RouterPaths& routers, const scheme::Policy& policy,
                                 const Settings& settings) {
  return {scheme_name,
          {link::Envelope::neighbor_discovery},
          std::make_unique<SendScheme>(routers, policy, settings)};
}

}  // namespace v2xauth::send
