#include "schemes/dot2.hpp"

#include <bitset>
#include <deque>
#include <utility>

#include "base/prefetch.hpp"
#include "schemes/dot2_message.hpp"
#include "schemes/unsigned_message.hpp"
#include "trust/key_ring.hpp"
#include "trust/message_jobs.hpp"
#include "trust/message_rules.hpp"
#include "wire/services.hpp"

namespace v2xauth::schemes {
namespace {

using crypto::Verdict;
using trust::Certificate;
using SignatureState = Certificate::SignatureState;

class Dot2Scheme final : public Scheme {
 public:
  Dot2Scheme(trust::CertificateStore& certificates, Policy policy, trust::KeyRing* keys)
      : Scheme(std::move(policy)), certificates_(certificates), keys_(keys) {}

  bool handles(const wire::Envelope& envelope) const override {
    return !envelope.is_secured || envelope.content[0] == wire::dot2_version ||
           envelope.content[0] == wire::obsolete_etsi_version;
  }

  /// Otherwise a certificate could be forgotten while the packet that will prove it is still in flight, or a
  /// packet could come before the key update ahead of it.
  bool has_room() const override {
    if (key_updates_in_flight_ > 0) return false;
    constexpr size_t most_uses_by_a_packet = 3 * limits::chain_length + 2;
    return store_uses_in_flight_ == 0 ||
           store_uses_in_flight_ + most_uses_by_a_packet < certificates_.recent_capacity();
  }

  void admit(Packet& packet, bool check_refused) override {
    if (notes_.size() <= packet.slot) notes_.resize(packet.slot + 1);
    if (packet.slot + 1 < notes_.size()) prefetch(&notes_[packet.slot + 1], sizeof(Notes));
    Notes& notes = notes_[packet.slot] = {};
    const uint64_t uses_before = certificates_.uses();
    if (packet.envelope.is_secured) {
      admit_dot2(packet, notes, check_refused);
    } else {
      admit_unsigned(packet, packet.envelope.content, policy());
    }
    notes.store_uses = certificates_.uses() - uses_before;
    store_uses_in_flight_ += notes.store_uses;
    key_updates_in_flight_ += notes.may_be_key_update ? 1 : 0;
  }

  void finish_admitting() override {
    message_jobs_.finish();
    for (const auto& [packet, is_vouched_for] : being_hashed_) {
      crypto::EcdsaJob& job = packet->signature_job.value();
      job.is_vouched_for = is_vouched_for;
      packet->sighting.fingerprint = big_endian(ByteView(job.digest).first(8));
    }
    being_hashed_.clear();
  }

  void expect_conclusion(const Packet& packet) const override {
    prefetch(&notes_[packet.slot], sizeof(Notes));
    if (packet.record.certificate != nullptr) packet.record.certificate->prefetch_findings();
  }

  void conclude(Packet& packet, std::span<const Verdict> verdicts) override {
    Notes& notes = notes_[packet.slot];
    store_uses_in_flight_ -= notes.store_uses;
    key_updates_in_flight_ -= notes.may_be_key_update ? 1 : 0;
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
    if (auto refusal = refusal_by_chain(notes, packet, has_bad_key)) packet.refusal = std::move(refusal);
  }

  void accept(Packet& packet) override {
    const Notes& notes = notes_[packet.slot];
    certificates_.prove(notes.signer);
    packet.record.proves = "identity";
    // Under any other PSID it changes nothing, and only says why.
    if (keys_ != nullptr && !keys_->groups().empty())
      packet.record.detail = keys_->take_update(packet.record.psid.value(), packet.record.payload.value());
    if (notes.has_unread_list)
      packet.record.detail = "this list is not applied, because it cannot be read; try `v2xauth inspect`";
    if (notes.list && !certificates_.revocations().add_heard(
                          notes.list->content, notes.list->scope,
                          "revoked by a list that was heard from " + notes.signer->name())) {
      packet.record.detail = "this list is not applied, because too many have been heard";
    }
  }

 private:
  struct HeardList {
    wire::RevocationList content;
    trust::RevocationScope scope;
  };

  struct Notes {
    /// Also keeps alive its chain, and the bytes that the record points to.
    trust::CertificatePtr signer;
    /// Set if the signatures on it decide: it reaches an anchor, or the operator has waived that.
    trust::Chain chain;
    /// By distance from the signer: the certificates whose checks are this packet's supporting jobs.
    std::bitset<limits::chain_length> links_in_jobs;
    uint64_t store_uses = 0;
    trust::HashedId8 missing_issuer{};
    /// To be applied if the packet is verified.
    std::unique_ptr<HeardList> list;
    bool has_unread_list = false;
    bool may_be_key_update = false;
  };

  struct BeingHashed {
    Packet* packet;
    bool is_vouched_for;
  };

  /// Whether the links from this one up to an anchor are known to have good signatures.
  static bool is_sound_from(const trust::Chain& chain, size_t depth) {
    return !chain.empty() && chain.top().is_anchor &&
           std::all_of(chain.begin() + depth, chain.end(), [](const Certificate* link) {
             return link->signature_state == SignatureState::valid;
           });
  }

  static SignatureState state_after(Verdict verdict) {
    if (verdict == Verdict::unchecked) return SignatureState::unchecked;
    return verdict == Verdict::valid ? SignatureState::valid : SignatureState::invalid;
  }

  void admit_dot2(Packet& packet, Notes& notes, bool check_refused) {
    Reader in(packet.envelope.content);
    const wire::SignedData data = wire::read_signed_data(in);
    packet.refusal = in.refusal();
    if (packet.refusal) {
      if (const auto content = wire::unsecured_data_in(packet.envelope.content))
        admit_unsecured_data(packet, *content);
      return;
    }

    Dot2Message message(data, packet);
    packet.opt_ins = policy().opt_ins.of(data.header.psid);
    notes.has_unread_list = !message.list() && (data.header.psid == wire::psid::ieee_crl ||
                                                data.header.psid == wire::psid::etsi_crl);
    notes.may_be_key_update = keys_ != nullptr && keys_->takes_updates_on(data.header.psid);
    notes.signer = certificates_.find_signer(data);
    if (notes.signer) {
      packet.record.signer = notes.signer->id();
      packet.record.issuer = notes.signer->fields().issuer;
      packet.record.certificate = notes.signer.get();
    }
    packet.refusal = first_refusal(message, notes, packet, check_refused);
    if (!notes.signer || (packet.refusal && !check_refused) ||
        data.hash != wire::hash_algorithm_of(data.signature.curve()))
      return;

    if (const std::optional<crypto::PublicKey> key = certificates_.key_of(*notes.signer)) {
      message_jobs_.add(data, *notes.signer, *key, packet.signature_job);
      // In a file, tables for signers without a chain cost nobody else anything.
      being_hashed_.push_back({&packet, check_refused || is_sound_from(notes.chain, 0)});
      packet.signer_is_proven = notes.signer->is_proven;
      // Not its id, which changes with the form of the certificate's signature.
      packet.sighting.signer = big_endian(ByteView(key->x).first(8));
    } else if (!packet.refusal) {
      packet.refusal = {Outcome::unknown_issuer, "the key of an implicit certificate needs its issuer"};
    }
  }

  void admit_unsecured_data(Packet& packet, ByteView content) {
    const wire::Envelope& envelope = packet.envelope;
    if (envelope.carrier == wire::Carrier::none ||
        envelope.wsmp_psid == wire::psid::certificate_distribution) {
      for (const wire::Certificate& offered : wire::certificates_offered_in(content))
        certificates_.remember(offered);
    }
    admit_unsigned(packet, content, policy());
  }

  /// The checks in the order of their outcomes. What conclude() learns of the chain can overrule the later
  /// ones.
  std::optional<Refusal> first_refusal(Dot2Message& message, Notes& notes, Packet& packet,
                                       bool check_refused) {
    if (message.fault()) return message.fault();
    if (packet.demand != nullptr && !message.list() && !notes.may_be_key_update &&
        !(*packet.demand)(packet.record.psid.value()))
      return Refusal{Outcome::skipped, "not wanted"};
    if (!notes.signer) {
      return Refusal{
          Outcome::unknown_signer,
          "the signer's certificate has not been heard yet; senders attach it about once a second"};
    }
    if (auto refusal = link(notes, packet)) return refusal;
    const trust::Chain& chain = notes.chain = trust::Chain(*notes.signer);

    // A forged chain can have regions that take long to check, and a short frame can name it again and again.
    std::optional<Refusal> forgery = trust::check_known_signatures(chain);
    if (forgery && !check_refused) return forgery;
    // This also fills in the record, which must not depend on whether the chain's verdicts are in yet.
    std::optional<Refusal> later = message.check_under(chain, policy(), atlas_);
    if (forgery) return forgery;
    const Certificate::Finding& found = chain[0].signing_permissions;
    if (found.rests_on(chain.size()) && !chain[0].fields().implicit) {
      if (auto refusal = found.refusal()) return refusal;
    }
    if (auto refusal = certificates_.revocations().already_found(chain[0])) return refusal;
    request_chain_checks(notes, packet);
    if (!later && message.list() && !packet.waived)
      return note_list(std::move(*message.list()), notes, packet);
    return later;
  }

  std::optional<Refusal> link(Notes& notes, Packet& packet) {
    std::optional<Refusal> refusal = certificates_.link_to_anchor(notes.signer);
    if (!refusal || refusal->outcome != Outcome::unknown_issuer) return refusal;
    packet.record.missing_issuer = notes.missing_issuer = certificates_.missing_issuer();
    if (!packet.opt_ins.has(Outcome::unknown_issuer)) return refusal;
    packet.waived = std::move(refusal);
    return certificates_.link_to_configured(notes.signer);
  }

  /// PSID 35 also carries lists that only the operator's word can make count. They pass as plain messages.
  static std::optional<Refusal> note_list(wire::RevocationList content, Notes& notes, Packet& packet) {
    const uint64_t psid = packet.record.psid.value();
    if (psid == wire::psid::certificate_management) return std::nullopt;
    trust::RevocationScope scope;
    if (auto refusal = trust::find_scope(content, psid, *notes.signer, false, scope)) return refusal;
    notes.list = std::make_unique<HeardList>(HeardList{std::move(content), scope});
    packet.revokes = true;
    return std::nullopt;
  }

  /// Only the first packet of a new certificate carries its check. Those behind it settle later, by which
  /// time the verdict is in.
  static void request_chain_checks(Notes& notes, Packet& packet) {
    for (size_t depth = 0; depth < notes.chain.signed_links().size(); ++depth) {
      Certificate& link = notes.chain[depth];
      if (link.signature_state != SignatureState::unchecked) continue;
      link.signature_state = SignatureState::being_checked;
      notes.links_in_jobs.set(depth);
      packet.supporting_jobs.push_back({link.signature_job(), link.issuer && link.issuer->has_issued});
      packet.supporting_jobs.back().job.is_vouched_for = is_sound_from(notes.chain, depth + 1);
    }
  }

  /// Revocation is looked up here, so that a list reaches every packet that is settled after it.
  std::optional<Refusal> refusal_by_chain(const Notes& notes, const Packet& packet, bool has_bad_key) {
    const trust::Chain& chain = notes.chain;
    const auto is_valid = [](const Certificate* link) {
      return link->signature_state == SignatureState::valid;
    };
    if (!std::ranges::all_of(chain.signed_links(), is_valid)) {
      if (auto refusal = trust::check_known_signatures(chain)) return refusal;
      return Refusal{Outcome::overload, "there was no time to check the certificate"};
    }
    if (has_bad_key) return trust::bad_key(chain[0]);
    // Anyone can make up an implicit certificate, and one that takes long to compare with its issuers.
    const bool is_signed = packet.record.signature == Verdict::valid;
    if (is_signed || !chain[0].fields().implicit) {
      if (auto refusal = trust::check_signing_permissions(chain)) return refusal;
    }
    if (!chain.top().is_anchor) return std::nullopt;
    return certificates_.revocations().check(chain, chain[0].is_proven || is_signed);
  }

  trust::CertificateStore& certificates_;
  trust::KeyRing* keys_;
  size_t key_updates_in_flight_ = 0;
  /// Records point into them, so growing must not move them.
  std::deque<Notes> notes_;
  uint64_t store_uses_in_flight_ = 0;
  trust::Atlas atlas_;
  trust::MessageJobs message_jobs_;
  std::vector<BeingHashed> being_hashed_;
};

}  // namespace

std::unique_ptr<Scheme> make_dot2_scheme(trust::CertificateStore& certificates, Policy policy,
                                         trust::KeyRing* keys) {
  return std::make_unique<Dot2Scheme>(certificates, std::move(policy), keys);
}

}  // namespace v2xauth::schemes
