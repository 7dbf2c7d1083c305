#include "schemes/dot2/scheme.hpp"

#include <deque>
#include <utility>

#include "base/memory/prefetch.hpp"
#include "link/recogniser.hpp"
#include "schemes/dot2/reading.hpp"
#include "schemes/dot2/trust/message_jobs.hpp"
#include "schemes/dot2/trust/message_rules.hpp"

namespace v2xauth::dot2 {
namespace {

using crypto::Verdict;
using SignatureState = Certificate::SignatureState;

/// Names a signer by its key, since anyone can change a HashedId8 (see Certificate::aliases()).
uint64_t signer_name(const crypto::PublicKey& key) { return big_endian(ByteView(key.x).first(8)); }

/// One thread measures every datagram, so the usual one is not parsed for that: it has one start of signed
/// data, and ends in the shape of a 256-bit signature.
size_t quick_data_length(ByteView bytes) {
  constexpr size_t signature_bytes = 2 + 32 + 32;
  const auto is_tag = [](uint8_t byte) { return (byte & 0xfc) == 0x80; };
  const bool is_usual = bytes.size() > signature_bytes && as_text(bytes).starts_with("\x03\x81") &&
                        std::ranges::all_of(bytes.last(signature_bytes).first(2), is_tag) &&
                        !link::find_signed_data(bytes.subspan(4));
  return is_usual ? bytes.size() : wire::data_length(bytes);
}

/// The scheme for the signers of one partition.
class alignas(cache_line_bytes) SignerPartition {
 public:
  /// `new_authorities` counts the packets in flight, in all partitions, that may prove an authority.
  SignerPartition(CertificateStore certificates, const scheme::Policy& policy, const Settings& settings,
                  std::atomic<size_t>& new_authorities)
      : policy_(policy),
        settings_(settings),
        certificates_(std::move(certificates)),
        new_authorities_(new_authorities) {}

  /// False if a store could evict a certificate while the packet that will verify under it is in flight.
  bool has_room_for(const scheme::Packet& packet) const {
    constexpr size_t most_uses_by_a_packet = 3 * limits::chain_length + 2;
    if (packet.is_admitted_alone && new_authorities_ > 0 && certificates_.is_nearly_full_of_offers())
      return false;
    return store_uses_in_flight_ == 0 ||
           store_uses_in_flight_ + most_uses_by_a_packet < certificates_.recent_capacity();
  }

  void prefetch_signer(const scheme::Packet& packet) const {
    certificates_.prefetch_signer(packet.notes<Notes>().signer_name.id);
  }

  /// Returns whether `jobs` is to make the packet's job, and if so whether its key is trusted.
  std::optional<bool> admit(scheme::Packet& packet, const scheme::Burst& burst, MessageJobs& jobs) {
    auto& notes = packet.notes<Notes>();
    for (const wire::Certificate& offered : notes.offered) certificates_.offer(offered);
    if (!notes.message) return std::nullopt;

    Admission& admission = notes.admission;
    admission.signer = certificates_.find_signer(notes.data, notes.signer_name);
    const uint64_t uses_before = certificates_.uses();
    const std::optional<bool> has_trusted_key =
        admit_signed(notes.data, *notes.message, packet, admission, burst, jobs);
    admission.store_uses = certificates_.uses() - uses_before;
    store_uses_in_flight_ += admission.store_uses;
    // However often a signer is looked up, it moves other certificates down the pool only once.
    if (admission.signer && admission.signer->packets_in_flight++ == 0) ++store_uses_in_flight_;

    admission.has_new_authority =
        !packet.refusal && !admission.signer->is_proven && certificates_.has_new_authority(admission.chain);
    if (admission.has_new_authority) ++new_authorities_;
    packet.is_settled_alone = admission.has_new_authority || admission.list;
    return has_trusted_key;
  }

  void conclude(scheme::Packet& packet, std::span<const Verdict> verdicts) {
    Admission& notes = packet.notes<Notes>().admission;
    store_uses_in_flight_ -= notes.store_uses;
    if (notes.signer && --notes.signer->packets_in_flight == 0) --store_uses_in_flight_;
    if (notes.has_new_authority) --new_authorities_;

    const bool has_bad_key = packet.record.signature == Verdict::bad_key;
    if (has_bad_key) packet.record.signature = Verdict::unchecked;
    if (notes.chain.empty()) return;

    auto verdict = verdicts.begin();
    for (size_t depth = notes.chain.size(); verdict != verdicts.end();) {
      if (!notes.links_in_jobs[--depth]) continue;
      Certificate& link = notes.chain[depth];
      link.signature_state = state_after(*verdict++);
      if (link.issuer && link.signature_state == SignatureState::valid) link.issuer->has_issued = true;
    }
    if (auto refusal = refusal_by_chain(notes, packet, has_bad_key)) {
      packet.refusal = std::move(refusal);
      return;
    }
    packet.refuse(packet.notes<Notes>().message.value().check_deferred_place(notes.chain, policy_, atlas_));
    if (notes.list && packet.record.signature == Verdict::valid) {
      // Applied here rather than in accept(), since an overdue, repeated or late CRL still revokes.
      notes.list_found_no_room = !certificates_.revocations().add_heard(std::move(*notes.list));
      if (packet.refusal && !notes.list_found_no_room)
        packet.refusal->detail += "; its revocations apply all the same";
    }
  }

  void accept(scheme::Packet& packet) {
    const Admission& notes = packet.notes<Notes>().admission;
    certificates_.prove(notes.signer, notes.has_new_authority);
    if (notes.has_unread_list)
      packet.record.detail = "this list is not applied, because it cannot be read; try `v2xauth inspect`";
    if (notes.list_found_no_room)
      packet.record.detail = "this list is not applied, because too many of its signer's have been heard";
  }

  std::vector<uint64_t> revoked_signers() {
    std::vector<uint64_t> signers;
    const uint64_t generation = certificates_.revocations().generation();
    if (std::exchange(reported_generation_, generation) == generation) return signers;
    for (const CertificatePtr& signer : certificates_.revoked_signers()) {
      if (const std::optional<crypto::PublicKey>& key = signer->key()) signers.push_back(signer_name(*key));
    }
    return signers;
  }

  /// Room for the bursts that start with a packet of this partition.
  MessageJobs message_jobs;
  std::vector<std::pair<scheme::Packet*, bool>> being_hashed;

 private:
  using Admission = Notes::Admission;

  /// Whether the certificates from `depth` up to a trust anchor are known to have valid signatures, or will
  /// be before the packet's next job runs: live, each job is held until those before it are valid.
  static bool is_verified_from(const Admission& notes, size_t depth) {
    const Chain& chain = notes.chain;
    for (; depth < chain.size(); ++depth) {
      if (chain[depth].signature_state != SignatureState::valid && !notes.links_in_jobs[depth]) return false;
    }
    return !chain.empty() && chain.top().is_anchor;
  }

  static bool has_valid_signatures(const Chain& chain) {
    return std::ranges::all_of(chain.signed_links(), [](const Certificate* link) {
      return link->signature_state == SignatureState::valid;
    });
  }

  static SignatureState state_after(Verdict verdict) {
    if (verdict == Verdict::unchecked) return SignatureState::unchecked;
    return verdict == Verdict::valid ? SignatureState::valid : SignatureState::invalid;
  }

  std::optional<bool> admit_signed(const wire::SignedData& data, Dot2Message& message, scheme::Packet& packet,
                                   Admission& notes, const scheme::Burst& burst, MessageJobs& jobs) {
    packet.record.proves = scheme::Proof::identity;
    packet.opt_ins = policy_.opt_ins.of(data.header.psid);
    notes.has_unread_list = !message.list() && (data.header.psid == link::psid::ieee_crl ||
                                                data.header.psid == link::psid::etsi_crl);
    if (notes.signer) {
      packet.record.signer = notes.signer->id();
      packet.record.issuer = notes.signer->fields().issuer;
      packet.record.certificate = notes.signer.get();
    }
    packet.refusal = first_refusal(message, notes, packet, burst);
    if (!notes.signer || (packet.refusal && !burst.check_refused && !notes.list) ||
        data.hash != facts_of(data.signature.curve()).hash)
      return std::nullopt;

    const std::optional<crypto::PublicKey> key = certificates_.key_of(*notes.signer);
    if (!key) {
      if (!packet.refusal)
        packet.refusal = {Outcome::unknown_issuer, "the key of an implicit certificate needs its issuer"};
      return std::nullopt;
    }
    jobs.add(data, *notes.signer, *key, packet.job.emplace<crypto::EcdsaJob>());
    if (notes.signer->is_proven) packet.standing = scheme::Standing::proven;
    packet.replay_entry.signer = signer_name(*key);
    // A trusted key may get a precomputed table. In a file any key may, since no live traffic competes.
    return burst.check_refused || is_verified_from(notes, 0);
  }

  /// Runs the checks in the order of their outcomes. conclude() can overrule the later ones.
  std::optional<Refusal> first_refusal(Dot2Message& message, Admission& notes, scheme::Packet& packet,
                                       const scheme::Burst& burst) {
    if (message.fault()) return message.fault();
    if (!message.list() && burst.is_unwanted({packet.record.psid}))
      return Refusal{Outcome::skipped, "not wanted"};
    if (!notes.signer) {
      return Refusal{
          Outcome::unknown_signer,
          "the signer's certificate has not been heard yet; senders attach it about once a second"};
    }
    if (auto refusal = link(notes, packet)) {
      if (burst.check_refused && refusal->outcome == Outcome::unknown_issuer)
        message.foresee(*notes.signer, policy_, settings_, *refusal);
      return refusal;
    }
    const Chain& chain = notes.chain = Chain(*notes.signer);

    std::optional<Refusal> forgery = check_known_signatures(chain);
    if (forgery && !burst.check_refused) return forgery;
    // Regions can be slow to check, and anyone can make up a chain, so live they wait for its signatures. A
    // file's record must not depend on whether those verdicts are in yet.
    const bool checks_regions = burst.check_refused || has_valid_signatures(chain);
    std::optional<Refusal> later =
        message.check_with_chain(chain, policy_, settings_, checks_regions ? &atlas_ : nullptr);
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

  std::optional<Refusal> link(Admission& notes, scheme::Packet& packet) {
    std::optional<Refusal> refusal = certificates_.link_to_anchor(notes.signer);
    if (!refusal || refusal->outcome != Outcome::unknown_issuer) return refusal;
    notes.missing_issuer = certificates_.missing_issuer();
    if (const std::string* const file = certificates_.file_of_misnamed(notes.missing_issuer)) {
      refusal->detail = format_detail(
          "{} is the issuer, but the sender names it {}, by the hash of its uncompressed form; IEEE 1609.2 "
          "hashes the compressed form, so the certificate must be issued again",
          *file, hex_detail(notes.missing_issuer).text());
    } else {
      packet.record.missing_issuer = notes.missing_issuer;
    }
    if (!packet.opt_ins.has(Outcome::unknown_issuer)) return refusal;
    packet.label = std::move(refusal);
    return certificates_.link_to_configured(notes.signer);
  }

  /// A CRL under PSID 35 counts only from the trust directory. Over the air it passes as an ordinary message.
  static std::optional<Refusal> note_list(const wire::RevocationList& content, Admission& notes,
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

  /// Only a new certificate's first packet gets the job. Later packets conclude after the verdict is in. The
  /// jobs go from the anchor down, so a chain that is made up costs one signature, however long it is.
  static void request_chain_checks(Admission& notes, scheme::Packet& packet) {
    for (size_t depth = notes.chain.signed_links().size(); depth-- > 0;) {
      Certificate& link = notes.chain[depth];
      if (link.signature_state != SignatureState::unchecked) continue;
      link.signature_state = SignatureState::being_checked;
      notes.links_in_jobs.set(depth);
      crypto::EcdsaJob job = link.signature_job();
      job.has_trusted_key = is_verified_from(notes, depth + 1);
      packet.supporting_jobs.push_back({job, link.issuer && link.issuer->has_issued});
    }
  }

  /// Revocation is checked here, so that a CRL affects every packet that is concluded after it.
  std::optional<Refusal> refusal_by_chain(const Admission& notes, const scheme::Packet& packet,
                                          bool has_bad_key) {
    const Chain& chain = notes.chain;
    if (!has_valid_signatures(chain)) {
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
  CertificateStore certificates_;
  std::atomic<size_t>& new_authorities_;
  uint64_t store_uses_in_flight_ = 0;
  uint64_t reported_generation_ = 0;
  link::Atlas atlas_;
};

/// Gives each packet to its partition. The messages of a burst are hashed side by side, whatever their
/// signers.
class Dot2Scheme final : public scheme::Scheme {
 public:
  Dot2Scheme(const CertificateStore& certificates, const scheme::Policy& policy, const Settings& settings,
             size_t partitions)
      : policy_(policy) {
    partitions_.reserve(partitions + 1);
    while (partitions_.size() <= partitions)
      partitions_.emplace_back(certificates.make_partition(partitions), policy, settings, new_authorities_);
  }

  void read(scheme::Packet& packet) const override { read_packet(packet, policy_); }

  size_t admit(const scheme::Burst& burst) override {
    for (const scheme::Packet* packet : burst.packets) partition_of(*packet).prefetch_signer(*packet);
    SignerPartition& first = partition_of(*burst.packets[0]);
    size_t count = 0;
    for (scheme::Packet* packet : burst.packets) {
      SignerPartition& partition = partition_of(*packet);
      if (burst.can_wait && !partition.has_room_for(*packet)) break;
      if (const std::optional<bool> has_trusted_key = partition.admit(*packet, burst, first.message_jobs))
        first.being_hashed.emplace_back(packet, *has_trusted_key);
      ++count;
    }

    first.message_jobs.finish();
    for (const auto& [packet, has_trusted_key] : first.being_hashed) {
      auto& job = std::get<crypto::EcdsaJob>(packet->job);
      job.has_trusted_key = has_trusted_key;
      job.awaits_trust = !has_trusted_key;
      packet->replay_entry.fingerprint = big_endian(ByteView(job.digest).first(8));
    }
    first.being_hashed.clear();
    return count;
  }

  void conclude(scheme::Packet& packet, std::span<const Verdict> verdicts) override {
    partition_of(packet).conclude(packet, verdicts);
  }
  void accept(scheme::Packet& packet) override { partition_of(packet).accept(packet); }
  std::vector<uint64_t> revoked_signers(size_t partition) override {
    return partitions_.at(partition).revoked_signers();
  }

 private:
  SignerPartition& partition_of(const scheme::Packet& packet) {
    return partitions_[scheme::partition_of(packet.share, partitions_.size() - 1)];
  }

  const scheme::Policy& policy_;
  std::atomic<size_t> new_authorities_ = 0;
  std::vector<SignerPartition> partitions_;
};

}  // namespace

scheme::Registration make_scheme(const CertificateStore& certificates, const scheme::Policy& policy,
                                 const Settings& settings, size_t partitions) {
  return {.name = "IEEE 1609.2",
          .selectors = {wire::dot2_version, wire::obsolete_etsi_version, link::Envelope::no_security_header},
          .scheme = std::make_unique<Dot2Scheme>(certificates, policy, settings, partitions),
          .packet_length = quick_data_length,
          .partitions = partitions};
}

}  // namespace v2xauth::dot2
