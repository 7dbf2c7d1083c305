#include "schemes/keyed/scheme.hpp"

#include "base/format_detail.hpp"
#include "schemes/keyed/method.hpp"

namespace v2xauth::keyed {
namespace {

class CompactScheme final : public scheme::Scheme {
 public:
  CompactScheme(KeyRing& keys, scheme::Policy policy)
      : scheme::Scheme(std::move(policy)),
        rapid_(make_rapid_method(keys)),
        hash_chain_(make_hash_chain_method(keys)),
        dkema_(make_dkema_method(keys)) {}

  bool handles(const link::Envelope& envelope) const override {
    return envelope.is_secured && envelope.content[0] == compact_marker;
  }

  void admit(scheme::Packet& packet, bool check_refused) override {
    if (prepared_by_.size() <= packet.slot) prepared_by_.resize(packet.slot + 1);
    prepared_by_[packet.slot] = nullptr;
    Reader in(packet.envelope.content);
    const CompactPacket content = read_compact_packet(in);
    if (content.type != CompactType::none) packet.record.scheme = method_for(content.type).name();
    packet.refusal = in.ok() ? first_refusal(content, packet) : in.refusal();
    if (packet.refusal && !check_refused) packet.job = {};
  }

  /// Revocation is looked up again, since a packet ahead of this one may have brought it about.
  void conclude(scheme::Packet& packet, std::span<const crypto::Verdict> /*verdicts*/) override {
    CompactMethod* const method = prepared_by_[packet.slot];
    if (method == nullptr) return;
    if (!packet.refusal && packet.record.signature == crypto::Verdict::valid) method->note_signed(packet);
    if (auto refusal = method->revocation(packet)) packet.refusal = std::move(refusal);
  }

  void accept(scheme::Packet& packet) override {
    CompactMethod& method = *prepared_by_[packet.slot];
    method.find_key(packet.record.signer)->is_proven = true;
  }

 private:
  CompactMethod& method_for(CompactType type) const {
    return type == CompactType::hash_chain ? *hash_chain_ : type == CompactType::dkema ? *dkema_ : *rapid_;
  }

  std::optional<Refusal> first_refusal(const CompactPacket& content, scheme::Packet& packet) {
    scheme::Record& record = packet.record;
    record.signer = content.name;
    record.pseudonym = content.pseudonym;
    record.psid = content.psid;
    record.payload = content.payload;
    record.signed_bytes = content.encoding;
    if (content.type != CompactType::hash_chain) record.generated = from_compact_time(content.time);
    packet.opt_ins = policy().opt_ins.of(content.psid);
    if (packet.demand != nullptr && !(*packet.demand)(content.psid))
      return Refusal{Outcome::skipped, "not wanted"};

    CompactMethod& method = method_for(content.type);
    const KeyRing::Entry* const key = method.find_key(content.name);
    if (key == nullptr) {
      return Refusal{
          Outcome::unknown_signer,
          format_detail("no {} key of this name is configured; give --key or [[key]]", method.name())};
    }
    if (key->is_proven) packet.standing = scheme::Standing::proven;
    record.proves = method.proves();
    packet.replay_entry = {.signer = big_endian(content.name)};
    if (auto refusal = method.prepare(content, packet)) return refusal;
    prepared_by_[packet.slot] = &method;

    std::optional<Refusal> untimely = check_time(content.psid, packet);
    if (auto refusal = method.revocation(packet)) return refusal;
    if (!key->permits(content.psid))
      return Refusal{Outcome::not_permitted,
                     format_detail("the key may not speak for PSID {}", content.psid)};
    if (auto refusal = scheme::check_wsmp_psid(packet.envelope, content.psid)) return refusal;
    if (auto refusal = dot2::content::check_keyed(policy().content, content.psid, record.payload.value(),
                                                  record.content))
      return refusal;
    return untimely;
  }

  std::optional<Refusal> check_time(uint64_t psid, scheme::Packet& packet) const {
    const scheme::FreshnessWindow window = policy().freshness.window(psid);
    const WallTime generated = packet.record.generated.value();
    scheme::ReplayEntry& replay_entry = packet.replay_entry;
    replay_entry.present = policy().clock.present(packet.record.received, generated, packet.clock_offset);
    const scheme::FreshnessWindow filing = policy().filing_window(psid);
    replay_entry.generated = generated;
    replay_entry.is_standing = link::service_of(psid).is_standing();
    replay_entry.fresh_from = generated - filing.max_ahead;
    replay_entry.fresh_until = generated + filing.max_age;
    replay_entry.lifetime = filing.max_age;
    packet.record.age = replay_entry.present - generated;
    return scheme::check_freshness(window, generated, generated + window.max_age, replay_entry.present);
  }

  std::unique_ptr<CompactMethod> rapid_;
  std::unique_ptr<CompactMethod> hash_chain_;
  std::unique_ptr<CompactMethod> dkema_;
  /// By slot. Null for a packet that was refused before it had a job.
  std::vector<CompactMethod*> prepared_by_;
};

}  // namespace

std::unique_ptr<scheme::Scheme> make_compact_scheme(KeyRing& keys, scheme::Policy policy) {
  return std::make_unique<CompactScheme>(keys, std::move(policy));
}

}  // namespace v2xauth::keyed
