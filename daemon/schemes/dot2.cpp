#include "schemes/dot2.hpp"

#include <fmt/format.h>

#include <bitset>

#include "trust/dot2_signature.hpp"
#include "wire/dot2_data.hpp"
#include "wire/geonetworking.hpp"
#include "wire/services.hpp"

namespace v2xauth::schemes {
namespace {

using trust::Certificate;
using trust::CertificatePtr;
using SignatureState = Certificate::SignatureState;

bool is_signed_with_p256(const wire::SignedData& data) {
  return data.signature.curve() == wire::Curve::nist_p256 && data.hash == wire::HashAlgorithm::sha256;
}

/// Fills in the payload, which for ETSI lies behind signed GeoNetworking and BTP headers.
std::optional<Refusal> read_payload(const wire::SignedData& data, Record& record) {
  if (!data.payload) return Refusal{Outcome::unsupported, "nested or external payloads are not handled"};
  if (!wire::signs_geonetworking_headers(data.header.psid)) {
    record.payload = data.payload;
    return std::nullopt;
  }
  Reader in(*data.payload);
  const wire::GeoNetworkingPayload payload = wire::read_geonetworking_payload(in);
  if (in.ok()) {
    record.btp_port = payload.btp_port;
    record.payload = payload.application;
  }
  return in.refusal();
}

std::optional<Refusal> check_is_handled(const wire::SignedData& data) {
  const auto unsupported = [](std::string detail) {
    return Refusal{Outcome::unsupported, std::move(detail)};
  };
  if (data.signature.curve() != wire::Curve::nist_p256) {
    return unsupported(
        fmt::format("signed with {}, and only NIST P-256 is handled", name_of(data.signature.curve())));
  }
  if (!is_signed_with_p256(data)) return unsupported("NIST P-256 is handled with SHA-256 only");
  if (data.signer_digest.empty() && data.certificates.empty()) return unsupported("the signer is \"self\"");
  if (!data.header.generation_time) return unsupported("there is no generation time to judge freshness by");
  if (data.header.is_handshake) {
    return unsupported("the message belongs to a handshake, not to an application");
  }
  return std::nullopt;
}

std::optional<Refusal> check_validity(const wire::Validity& validity, wire::ItsTime generated) {
  if (validity.contains(generated)) return std::nullopt;
  const auto text = [](wire::ItsTime time) { return to_iso8601(wire::to_wall_time(time)); };
  return Refusal{Outcome::outside_validity,
                 fmt::format("generated at {}, but the certificate runs from {} to {}", text(generated),
                             text(validity.start), text(validity.end))};
}

/// Fills in the SSP.
std::optional<Refusal> check_permission(const Certificate& signer, uint64_t psid, Packet& packet) {
  const auto not_permitted = [](std::string detail) {
    return Refusal{Outcome::not_permitted, std::move(detail)};
  };
  const auto permission =
      signer.fields().permissions.find([&](const wire::Permission& held) { return held.psid == psid; });
  if (!permission) return not_permitted(fmt::format("the certificate does not hold PSID {}", psid));
  if (permission->kind == wire::Permission::Kind::unknown) {
    return not_permitted(fmt::format("the certificate's SSP for PSID {} is of an unknown kind", psid));
  }
  if (permission->kind != wire::Permission::Kind::absent) packet.record.ssp = permission->ssp;

  if (packet.envelope.carrier == wire::Carrier::wsmp && packet.envelope.wsmp_psid != psid) {
    return not_permitted(
        fmt::format("signed for PSID {}, but WSMP says {}", psid, packet.envelope.wsmp_psid));
  }
  const std::optional<uint16_t> port = packet.record.btp_port;
  if (port && !wire::may_use_btp_port(psid, *port)) {
    return not_permitted(
        fmt::format("signed for PSID {}, but BTP port {} belongs to another service", psid, *port));
  }
  return std::nullopt;
}

Bytes32 message_digest(const wire::SignedData& data, const Certificate& signer) {
  if (data.header.encryption_key.is_canonical()) {
    return trust::signed_digest(data.to_be_signed, signer.hash());
  }
  return trust::signed_digest(wire::with_canonical_points(data.to_be_signed, {data.header.encryption_key}),
                              signer.hash());
}

class Dot2Scheme final : public Scheme {
 public:
  Dot2Scheme(trust::CertificateStore certificates, FreshnessPolicy freshness, JudgingClock clock)
      : certificates_(std::move(certificates)), freshness_(std::move(freshness)), clock_(clock) {}

  bool handles(const wire::Envelope& envelope) const override {
    return envelope.content[0] == wire::dot2_version || envelope.content[0] == wire::obsolete_etsi_version;
  }

  /// Otherwise a certificate could be forgotten while the packet that will prove it is still in flight.
  bool has_room() const override {
    constexpr size_t most_uses_by_a_packet = 2 * limits::chain_length;
    return store_uses_in_flight_ == 0 ||
           store_uses_in_flight_ + most_uses_by_a_packet < certificates_.recent_capacity();
  }

  void admit(Packet& packet, bool check_refused) override {
    if (notes_.size() <= packet.slot) notes_.resize(packet.slot + 1);
    Notes& notes = notes_[packet.slot] = {};

    Reader in(packet.envelope.content);
    const wire::SignedData data = wire::read_signed_data(in);
    packet.refusal = in.refusal();
    if (packet.refusal) return;

    const uint64_t uses_before = certificates_.uses();
    notes.signer = find_signer(data);
    describe(data, notes.signer.get(), packet.record);
    packet.refusal = first_refusal(data, notes, packet);
    notes.store_uses = certificates_.uses() - uses_before;
    store_uses_in_flight_ += notes.store_uses;

    if ((!packet.refusal || check_refused) && notes.signer && is_signed_with_p256(data) &&
        notes.signer->key()) {
      const Bytes32 digest = message_digest(data, *notes.signer);
      packet.signature_job = trust::signature_job(*notes.signer->key(), digest, data.signature);
      packet.fingerprint = big_endian(ByteView(digest).first(8));
    }
  }

  void conclude(Packet& packet, std::span<const crypto::Verdict> verdicts) override {
    const Notes& notes = notes_[packet.slot];
    store_uses_in_flight_ -= notes.store_uses;
    if (!notes.has_chain) return;
    auto verdict = verdicts.begin();
    size_t depth = 0;
    bool all_valid = true;
    for (Certificate* link = notes.signer.get(); link != nullptr; link = link->issuer.get()) {
      if (notes.links_in_jobs[depth++]) link->signature_state = state_after(*verdict++);
      all_valid = all_valid && link->signature_state == SignatureState::valid;
    }
    if (all_valid) {
      if (const auto& refusal = trust::check_signing_permissions(*notes.signer)) packet.refusal = refusal;
    } else {
      packet.refusal =
          trust::check_known_signatures(*notes.signer)
              .value_or(Refusal{Outcome::overload, "there was no time to check the certificate"});
    }
  }

  void accept(Packet& packet) override {
    certificates_.prove(notes_[packet.slot].signer);
    packet.record.proves = "identity";
  }

 private:
  struct Notes {
    /// Also keeps alive the bytes that the record points to.
    CertificatePtr signer;
    uint64_t store_uses = 0;
    /// The signer is linked to an anchor, so the signatures on the way decide.
    bool has_chain = false;
    /// By distance from the signer: the certificates whose checks are this packet's supporting jobs.
    std::bitset<limits::chain_length> links_in_jobs;
  };

  static SignatureState state_after(crypto::Verdict verdict) {
    if (verdict == crypto::Verdict::unchecked) return SignatureState::unchecked;
    return verdict == crypto::Verdict::valid ? SignatureState::valid : SignatureState::invalid;
  }

  static void describe(const wire::SignedData& data, const Certificate* signer, Record& record) {
    record.scheme = wire::is_etsi_service(data.header.psid) ? "etsi" : "ieee";
    record.psid = data.header.psid;
    record.signed_bytes = data.encoding;
    if (data.header.generation_time) record.generated = wire::to_wall_time(*data.header.generation_time);
    record.signer = signer != nullptr ? ByteView(signer->id()) : data.signer_digest;
    if (signer != nullptr) record.issuer = signer->fields().issuer;
  }

  /// Remembers every certificate in the packet, whatever becomes of the packet.
  CertificatePtr find_signer(const wire::SignedData& data) {
    if (!data.signer_digest.empty()) return certificates_.find(data.signer_digest);
    CertificatePtr signer;
    for (const wire::Certificate& certificate : data.certificates) {
      CertificatePtr remembered = certificates_.remember(certificate);
      if (!signer) signer = std::move(remembered);
    }
    return signer;
  }

  /// The checks in the order of their outcomes. What conclude() learns of the chain can overrule the later
  /// ones.
  std::optional<Refusal> first_refusal(const wire::SignedData& data, Notes& notes, Packet& packet) {
    if (auto refusal = read_payload(data, packet.record)) return refusal;
    if (auto refusal = check_is_handled(data)) return refusal;
    if (!notes.signer) {
      return Refusal{
          Outcome::unknown_signer,
          "the signer's certificate has not been heard yet; senders attach it about once a second"};
    }
    const Certificate& signer = *notes.signer;
    if (auto refusal = trust::check_key_is_handled(signer)) return refusal;
    if (auto refusal = certificates_.link_to_anchor(notes.signer)) return refusal;
    notes.has_chain = true;

    // These also fill in the record, which must not depend on whether the chain's verdicts are in yet.
    std::optional<Refusal> later = check_validity(signer.fields().validity, *data.header.generation_time);
    if (!later) later = check_permission(signer, data.header.psid, packet);
    if (!later) later = check_time(data.header, signer, packet);

    if (auto refusal = trust::check_known_signatures(signer)) return refusal;
    if (signer.signing_permissions.refusal) return signer.signing_permissions.refusal;
    request_chain_checks(notes, packet);
    return later;
  }

  /// Only the first packet of a new certificate carries its check. Those behind it settle later, by which
  /// time the verdict is in.
  static void request_chain_checks(Notes& notes, Packet& packet) {
    size_t depth = 0;
    for (Certificate* link = notes.signer.get(); link != nullptr; link = link->issuer.get(), ++depth) {
      if (link->signature_state != SignatureState::unchecked) continue;
      link->signature_state = SignatureState::being_checked;
      notes.links_in_jobs.set(depth);
      packet.supporting_jobs.push_back(link->signature_job());
    }
  }

  std::optional<Refusal> check_time(const wire::HeaderInfo& header, const Certificate& signer,
                                    Packet& packet) const {
    MessageTimes times{.generated = *packet.record.generated};
    if (header.expiry_time) {
      times.expiry = wire::to_wall_time(*header.expiry_time);
      times.signer_valid_until = wire::to_wall_time(signer.fields().validity.end);
    }
    const FreshnessWindow window = freshness_.window(header.psid);
    packet.judged_at = clock_.present(packet.record.received, times.generated);
    packet.fresh_until = fresh_until(header.psid, window, times);
    packet.lifetime = packet.fresh_until - times.generated;
    return check_freshness(window, times.generated, packet.fresh_until, packet.judged_at);
  }

  trust::CertificateStore certificates_;
  FreshnessPolicy freshness_;
  JudgingClock clock_;
  std::vector<Notes> notes_;
  uint64_t store_uses_in_flight_ = 0;
};

}  // namespace

std::unique_ptr<Scheme> make_dot2_scheme(trust::CertificateStore certificates, FreshnessPolicy freshness,
                                         JudgingClock clock) {
  return std::make_unique<Dot2Scheme>(std::move(certificates), std::move(freshness), clock);
}

}  // namespace v2xauth::schemes
