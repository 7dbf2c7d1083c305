#include "base/format_detail.hpp"
#include "link/services/message_type.hpp"
#include "scheme/freshness.hpp"
#include "schemes/keyed/key_ring.hpp"
#include "schemes/keyed/methods.hpp"

namespace v2xauth::keyed {
namespace {

class KeyedScheme final : public scheme::Scheme {
 public:
  KeyedScheme(KeyRing& keys, const scheme::Policy& policy) : policy_(policy), keys_(keys) {
    for (const Format& format : formats) {
      if (!methods_.contains(format.scheme)) methods_[format.scheme] = format.make_method(keys);
    }
  }

  size_t admit(const scheme::Burst& burst) override {
    for (scheme::Packet* packet : burst.packets) admit(*packet, burst);
    return burst.packets.size();
  }

  /// Revocation is checked again, since an earlier packet may have revoked the key in the meantime.
  void conclude(scheme::Packet& packet, std::span<const crypto::Verdict> /*verdicts*/) override {
    Method* const method = packet.notes<KeyedNotes>().method;
    if (method == nullptr) return;
    if (!packet.refusal && packet.record.signature == crypto::Verdict::valid)
      method->on_valid_signature(packet);
    if (auto refusal = method->revocation(*packet.notes<KeyedNotes>().key, packet))
      packet.refusal = std::move(refusal);
  }

  void accept(scheme::Packet& packet) override { packet.notes<KeyedNotes>().key->is_proven = true; }

 private:
  void admit(scheme::Packet& packet, const scheme::Burst& burst) {
    packet.notes<KeyedNotes>().method = nullptr;
    Reader in(packet.envelope.content);
    const CompactPacket content = read_compact_packet(in);
    const Format* const format = format_of(content.type);
    if (format != nullptr) packet.record.scheme = format->scheme;
    packet.refusal = in.ok() ? first_refusal(*format, content, packet, burst) : in.refusal();
    if (packet.refusal && !burst.check_refused) packet.job = {};
  }

  std::optional<Refusal> first_refusal(const Format& format, const CompactPacket& content,
                                       scheme::Packet& packet, const scheme::Burst& burst) {
    scheme::Record& record = packet.record;
    record.signer = content.name;
    record.pseudonym = content.pseudonym;
    record.psid = content.psid;
    record.payload = content.payload;
    record.signed_bytes = content.encoding;
    if (!format.has_pseudonym) record.generated = from_compact_time(content.time);
    packet.opt_ins = policy_.opt_ins.of(content.psid);
    if (burst.is_unwanted({content.psid})) return Refusal{Outcome::skipped, "not wanted"};

    Method& method = *methods_.at(format.scheme);
    Key* const key = keys_.find(format.scheme, big_endian(content.name.first(format.id_bytes)));
    if (key == nullptr) {
      return Refusal{
          Outcome::unknown_signer,
          format_detail("no {} key of this name is configured; give --key or [[key]]", format.scheme)};
    }
    if (key->is_proven) packet.standing = scheme::Standing::proven;
    record.proves = format.proves;
    packet.replay_entry = {.signer = big_endian(content.name)};
    if (auto refusal = method.prepare(*key, content, packet)) return refusal;
    auto& notes = packet.notes<KeyedNotes>();
    notes.method = &method;
    notes.key = key;

    const link::Service& service = link::service_of(content.psid);
    std::optional<Refusal> untimely = scheme::check_freshness(packet, policy_,
                                                              {.service = {content.psid},
                                                               .generated = record.generated.value(),
                                                               .is_standing = service.is_standing()});
    if (auto refusal = method.revocation(*key, packet)) return refusal;
    if (!key->permits(content.psid))
      return Refusal{Outcome::not_permitted,
                     format_detail("the key may not speak for PSID {}", content.psid)};
    if (auto refusal = scheme::check_wsmp_psid(packet.envelope, content.psid)) return refusal;
    // A key has no SSP and may sign any payload that does not start like another service's message.
    record.content = scheme::ContentCheck::none;
    if (policy_.content_check(content.psid) == scheme::ContentCheck::none) return untimely;
    if (auto refusal = link::check_not_foreign(service, record.payload.value())) return refusal;
    return untimely;
  }

  const scheme::Policy& policy_;
  KeyRing& keys_;
  std::map<std::string_view, std::unique_ptr<Method>> methods_;
};

}  // namespace

scheme::Registration make_scheme(KeyRing& keys, const scheme::Policy& policy) {
  return {"the keyed envelope",
          {compact_marker},
          std::make_unique<KeyedScheme>(keys, policy),
          compact_packet_length};
}

}  // namespace v2xauth::keyed
