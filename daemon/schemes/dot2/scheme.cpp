#include "schemes/dot2/scheme.hpp"

#include <bitset>
#include <deque>
#include <utility>

#include "base/memory/prefetch.hpp"
#include "link/geonetworking.hpp"
#include "schemes/dot2/message.hpp"
#include "schemes/dot2/trust/message_jobs.hpp"
#include "schemes/dot2/trust/message_rules.hpp"

namespace v2xauth::dot2 {
namespace {

using crypto::Verdict;
using SignatureState = Certificate::SignatureState;

/// Names a signer by its key, since anyone can change a HashedId8 (see Certificate::aliases()).
uint64_t signer_name(const crypto::PublicKey& key) { return big_endian(ByteView(key.x).first(8)); }

class Dot2Scheme final : public scheme::Scheme {
 public:
  Dot2Scheme(CertificateStore& certificates, const scheme::Policy& policy, const Settings& settings)
      : policy_(policy), settings_(settings), certificates_(certificates) {}

  size_t admit(const scheme::Burst& burst) override {
    size_t count = 0;
    while (count < burst.packets.size() && (!burst.can_wait || store_has_room()))
      admit(*burst.packets[count++], burst);
    message_jobs_.finish();
    for (const auto& [packet, has_trusted_key] : being_hashed_) {
      auto& job = std::get<crypto::EcdsaJob>(packet->job);
      job.has_trusted_key = has_trusted_key;
      packet->replay_entry.fingerprint = big_endian(ByteView(job.digest).first(8));
    }
    being_hashed_.clear();
    return count;
  }

  void conclude(scheme::Packet& packet, std::span<const Verdict> verdicts) override {
    Notes& notes = notes_[packet.slot];
    store_uses_in_flight_ -= notes.store_uses;
    // Slots are used in order, so these are probably the next packets' notes.
    if (packet.slot + 2 < notes_.size()) {
      prefetch(&notes_[packet.slot + 2], sizeof(Notes));
      if (const CertificatePtr& next = notes_[packet.slot + 1].signer) next->prefetch_cached_checks();
    }
    const bool has_bad_key = packet.record.signature == Verdict::bad_key;
    if (has_bad_key) packet.record.signature = Verdict::unchecked;
    if (notes.chain.empty()) return;

    auto verdict = verdicts.begin();
    for (size_t depth = 0; verdict != verdicts.end(); ++depth) {
      if (!notes.links_in_jobs[depth]) continue;
      Certificate& link = notes.chain[depth];
      link.signature_state = state_after(*verdict++);
      if (link.issuer && link.signature_state == SignatureState::valid) link.issuer->has_issued = true;
    }
    if (auto refusal = refusal_by_chain(notes, packet, has_bad_key)) {
      packet.refusal = std::move(refusal);
    } else if (notes.list && packet.record.signature == Verdict::valid) {
      // Applied here rather than in accept(), since an overdue, repeated or late CRL still revokes.
      notes.list_found_no_room = !certificates_.revocations().add_heard(std::move(*notes.list));
      if (packet.refusal && !notes.list_found_no_room)
        packet.refusal->detail += "; its revocations apply all the same";
    }
  }

  void accept(scheme::Packet& packet) override {
    const Notes& notes = notes_[packet.slot];
    certificates_.prove(notes.signer);
    if (notes.has_unread_list)
      packet.record.detail = "this list is not applied, because it cannot be read; try `v2xauth inspect`";
    if (notes.list_found_no_room)
      packet.record.detail = "this list is not applied, because too many of its signer's have been heard";
  }

 private:
  struct Notes {
    /// Keeps alive the signer's chain and the bytes that the record points to.
    CertificatePtr signer;
    /// Set if the chain reaches a trust anchor, or if the operator has opted in to `unknown_issuer`.
    Chain chain;
    /// Marks, by distance from the signer, the certificates that this packet's supporting jobs check.
    std::bitset<limits::chain_length> links_in_jobs;
    uint64_t store_uses = 0;
    HashedId8 missing_issuer{};
    /// A CRL, which is applied if its signature and chain turn out to be valid.
    std::unique_ptr<HeardList> list;
    bool list_found_no_room = false;
    bool has_unread_list = false;
  };

  struct BeingHashed {
    scheme::Packet* packet;
    bool has_trusted_key;
  };

  /// Whether the certificates from `depth` up to a trust anchor are known to have valid signatures.
  static bool is_verified_from(const Chain& chain, size_t depth) {
    return !chain.empty() && chain.top().is_anchor &&
           std::all_of(chain.begin() + depth, chain.end(), [](const Certificate* link) {
             return link->signature_state == SignatureState::valid;
           });
  }

  static SignatureState state_after(Verdict verdict) {
    if (verdict == Verdict::unchecked) return SignatureState::unchecked;
    return verdict == Verdict::valid ? SignatureState::valid : SignatureState::invalid;
  }

  /// ETSI TS 102 941, annex D.3, and TS 103 601 broadcast a whole signed list as the payload on a BTP port.
  static bool is_signed_list(std::optional<uint16_t> btp_port, ByteView payload) {
    const bool opens_as_signed = btp_port && as_text(payload).starts_with("\x03\x81");
    const link::Service* const service = opens_as_signed ? link::service_of_btp_port(*btp_port) : nullptr;
    return service != nullptr && service->payload == link::Service::Payload::list;
  }

  /// False if the store could evict a certificate while the packet that will verify under it is in flight.
  bool store_has_room() const {
    constexpr size_t most_uses_by_a_packet = 3 * limits::chain_length + 2;
    return store_uses_in_flight_ == 0 ||
           store_uses_in_flight_ + most_uses_by_a_packet < certificates_.recent_capacity();
  }

  void admit(scheme::Packet& packet, const scheme::Burst& burst) {
    if (notes_.size() <= packet.slot) notes_.resize(packet.slot + 1);
    if (packet.slot + 1 < notes_.size()) prefetch(&notes_[packet.slot + 1], sizeof(Notes));
    Notes& notes = notes_[packet.slot] = {};
    const uint64_t uses_before = certificates_.uses();
    if (const std::optional<ByteView> list = admit_outer(packet, notes, burst)) {
      // A list has its own signature, so whatever a forwarder has put around it is dropped.
      scheme::Record& record = packet.record;
      record = {.frame = record.frame,
                .origin = record.origin,
                .sender = record.sender,
                .received = record.received,
                .deadline = record.deadline,
                .clock = record.clock};
      packet.envelope = {.content = *list};
      if (admit_outer(packet, notes, burst))
        packet.refusal = {Outcome::unsupported, "a list is wrapped more than once"};
    }
    notes.store_uses = certificates_.uses() - uses_before;
    store_uses_in_flight_ += notes.store_uses;
  }

  /// Admits the packet, unless it only carries a signed list, which it then returns.
  std::optional<ByteView> admit_outer(scheme::Packet& packet, Notes& notes, const scheme::Burst& burst) {
    if (!packet.envelope.is_secured) return admit_plain(packet, packet.envelope.content);
    Reader in(packet.envelope.content);
    const wire::SignedData data = wire::read_signed_data(in);
    packet.refusal = in.refusal();
    if (packet.refusal) {
      const std::optional<ByteView> content = wire::unsecured_data_in(packet.envelope.content);
      if (content) learn_offered_certificates(packet.envelope, *content);
      return content ? admit_plain(packet, *content) : std::nullopt;
    }
    Dot2Message message(data, packet);
    if (is_signed_list(packet.record.btp_port, packet.record.payload.value_or(ByteView())))
      return packet.record.payload;
    admit_signed(data, message, packet, notes, burst);
    return std::nullopt;
  }

  std::optional<ByteView> admit_plain(scheme::Packet& packet, ByteView content) const {
    if (packet.envelope.carrier == link::Carrier::geonetworking) {
      Reader in(content);
      const link::GeoNetworkingPayload payload = link::read_geonetworking_payload(in);
      if (is_signed_list(payload.btp_port, payload.application)) return payload.application;
    }
    admit_unsigned(packet, content, policy_);
    return std::nullopt;
  }

  void admit_signed(const wire::SignedData& data, Dot2Message& message, scheme::Packet& packet, Notes& notes,
                    const scheme::Burst& burst) {
    packet.record.proves = scheme::Proof::identity;
    packet.opt_ins = policy_.opt_ins.of(data.header.psid);
    notes.has_unread_list = !message.list() && (data.header.psid == link::psid::ieee_crl ||
                                                data.header.psid == link::psid::etsi_crl);
    notes.signer = certificates_.find_signer(data);
    if (notes.signer) {
      packet.record.signer = notes.signer->id();
      packet.record.issuer = notes.signer->fields().issuer;
      packet.record.certificate = notes.signer.get();
    }
    packet.refusal = first_refusal(message, notes, packet, burst);
    if (!notes.signer || (packet.refusal && !burst.check_refused && !notes.list) ||
        data.hash != facts_of(data.signature.curve()).hash)
      return;

    if (const std::optional<crypto::PublicKey> key = certificates_.key_of(*notes.signer)) {
      message_jobs_.add(data, *notes.signer, *key, packet.job.emplace<crypto::EcdsaJob>());
      // A trusted key may get a precomputed table. In a file any key may, since no live traffic competes.
      being_hashed_.push_back({&packet, burst.check_refused || is_verified_from(notes.chain, 0)});
      if (notes.signer->is_proven) packet.standing = scheme::Standing::proven;
      packet.replay_entry.signer = signer_name(*key);
    } else if (!packet.refusal) {
      packet.refusal = {Outcome::unknown_issuer, "the key of an implicit certificate needs its issuer"};
    }
  }

  void learn_offered_certificates(const link::Envelope& envelope, ByteView content) {
    if (envelope.carrier != link::Carrier::none && envelope.wsmp_psid != link::psid::certificate_distribution)
      return;
    for (const wire::Certificate& offered : wire::certificates_offered_in(content))
      certificates_.remember(offered);
  }

  /// Runs the checks in the order of their outcomes. conclude() can overrule the later ones.
  std::optional<Refusal> first_refusal(Dot2Message& message, Notes& notes, scheme::Packet& packet,
                                       const scheme::Burst& burst) {
    if (message.fault()) return message.fault();
    if (!message.list() && burst.is_unwanted({packet.record.psid}))
      return Refusal{Outcome::skipped, "not wanted"};
    if (!notes.signer) {
      return Refusal{
          Outcome::unknown_signer,
          "the signer's certificate has not been heard yet; senders attach it about once a second"};
    }
    if (auto refusal = link(notes, packet)) return refusal;
    const Chain& chain = notes.chain = Chain(*notes.signer);

    // Stop early for a forged chain: its regions can be slow to check, and short frames can reuse it.
    std::optional<Refusal> forgery = check_known_signatures(chain);
    if (forgery && !burst.check_refused) return forgery;
    // This also fills in the record, which must not depend on whether the chain's verdicts are in yet.
    std::optional<Refusal> later = message.check_with_chain(chain, policy_, settings_, atlas_);
    if (forgery) return forgery;
    const Certificate::CachedCheck& found = chain[0].signing_permissions;
    if (found.is_valid_for(chain.size()) && !chain[0].fields().implicit) {
      if (auto refusal = found.refusal()) return refusal;
    }
    if (auto refusal = certificates_.revocations().cached_result(chain[0])) return refusal;
    request_chain_checks(notes, packet);
    // A CRL applies even if it was received outside its signer's region or freshness window.
    if (message.list() && !packet.label && (!later || !precedes(later->outcome, Outcome::outside_region))) {
      if (auto refusal = note_list(*message.list(), notes, packet)) return refusal;
    }
    return later;
  }

  std::optional<Refusal> link(Notes& notes, scheme::Packet& packet) {
    std::optional<Refusal> refusal = certificates_.link_to_anchor(notes.signer);
    if (!refusal || refusal->outcome != Outcome::unknown_issuer) return refusal;
    packet.record.missing_issuer = notes.missing_issuer = certificates_.missing_issuer();
    if (!packet.opt_ins.has(Outcome::unknown_issuer)) return refusal;
    packet.label = std::move(refusal);
    return certificates_.link_to_configured(notes.signer);
  }

  /// A CRL under PSID 35 counts only from the trust directory. Over the air it passes as an ordinary message.
  static std::optional<Refusal> note_list(const wire::RevocationList& content, Notes& notes,
                                          scheme::Packet& packet) {
    const uint64_t psid = packet.record.psid.value();
    if (psid == link::psid::certificate_management) return std::nullopt;
    RevocationScope scope;
    if (auto refusal = find_scope(content, psid, *notes.signer, false, scope)) return refusal;
    const ByteView payload = packet.record.payload.value();
    notes.list = std::make_unique<HeardList>(HeardList{psid, {payload.begin(), payload.end()}, scope});
    for (size_t depth = notes.chain.size(); depth-- > 0;)
      notes.list->chain.push_back(notes.chain[depth].id());
    packet.replay_entry.is_revocation_list = true;
    return std::nullopt;
  }

  /// Only a new certificate's first packet gets the job. Later packets conclude after the verdict is in.
  static void request_chain_checks(Notes& notes, scheme::Packet& packet) {
    for (size_t depth = 0; depth < notes.chain.signed_links().size(); ++depth) {
      Certificate& link = notes.chain[depth];
      if (link.signature_state != SignatureState::unchecked) continue;
      link.signature_state = SignatureState::being_checked;
      notes.links_in_jobs.set(depth);
      crypto::EcdsaJob job = link.signature_job();
      job.has_trusted_key = is_verified_from(notes.chain, depth + 1);
      packet.supporting_jobs.push_back({job, link.issuer && link.issuer->has_issued});
    }
  }

  /// Revocation is checked here, so that a CRL affects every packet that is concluded after it.
  std::optional<Refusal> refusal_by_chain(const Notes& notes, const scheme::Packet& packet,
                                          bool has_bad_key) {
    const Chain& chain = notes.chain;
    const auto is_valid = [](const Certificate* link) {
      return link->signature_state == SignatureState::valid;
    };
    if (!std::ranges::all_of(chain.signed_links(), is_valid)) {
      if (auto refusal = check_known_signatures(chain)) return refusal;
      return Refusal{Outcome::overload, "there was no time to check the certificate"};
    }
    if (has_bad_key) return bad_key(chain[0]);
    // Anyone can forge an implicit certificate with permissions that are slow to check, so verify first.
    const bool is_signed = packet.record.signature == Verdict::valid;
    if (is_signed || !chain[0].fields().implicit) {
      if (auto refusal = check_signing_permissions(chain)) return refusal;
    }
    if (!chain.top().is_anchor) return std::nullopt;
    return certificates_.revocations().check(chain, chain[0].is_proven || is_signed);
  }

  const scheme::Policy& policy_;
  const Settings& settings_;
  CertificateStore& certificates_;
  /// A deque, because records point into the notes and growth must not move them.
  std::deque<Notes> notes_;
  uint64_t store_uses_in_flight_ = 0;
  link::Atlas atlas_;
  MessageJobs message_jobs_;
  std::vector<BeingHashed> being_hashed_;
};

}  // namespace

scheme::Registration make_scheme(CertificateStore& certificates, const scheme::Policy& policy,
                                 const Settings& settings) {
  return {"IEEE 1609.2",
          {wire::dot2_version, wire::obsolete_etsi_version, link::Envelope::no_security_header},
          std::make_unique<Dot2Scheme>(certificates, policy, settings)};
}

std::function<std::vector<uint64_t>()> watch_revocations(CertificateStore& certificates) {
  return [&certificates, reported = uint64_t{0}]() mutable {
    std::vector<uint64_t> signers;
    const uint64_t generation = certificates.revocations().generation();
    if (std::exchange(reported, generation) == generation) return signers;
    for (const CertificatePtr& signer : certificates.revoked_signers()) {
      if (const std::optional<crypto::PublicKey>& key = signer->key()) signers.push_back(signer_name(*key));
    }
    return signers;
  };
}

}  // namespace v2xauth::dot2
