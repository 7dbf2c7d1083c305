// This form of Rapid Authentication departs from the paper as follows.
// - The paper's check leaves out the time, so that anyone could change it. Here the envelope and each byte of
//   the time are components.
// - Kind, salt, position and length come before a value, at fixed widths. With the position last, values
//   could trade digits with positions, and tokens could pass for components.
// - The hash is as wide as the modulus, because signatures on short, smooth hashes combine into new ones.
// - The signature must be below the modulus, or s + n would pass too. Freshness and the duplicate memory stop
//   replays.
// - A free-form message is signed by the bytes of its hash, and always with a token. Without one, enough
//   signatures would give the table away.
// - A reused token retires the key, because two signatures under one token let anyone edit later ones.
// - The GPU uses fixed windows, and each root is checked. A sliding window would leak the exponent, and a
//   wrong root the primes.
#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/format_detail.hpp"
#include "base/memory/lru_map.hpp"
#include "schemes/keyed/key_ring.hpp"
#include "schemes/keyed/rapid/public_key.hpp"

namespace v2xauth::keyed {
namespace {

/// How many recent tokens are remembered, over all keys, to detect the reuse of a token.
constexpr size_t remembered_tokens = 131072;

struct RapidVerifyingKey final : Key {
  RapidVerifyingKey(const RapidPublic& file, KeySetting key_setting)
      : Key(RapidPublic::scheme, big_endian(file.name), std::move(key_setting)), public_key(file) {}
  size_t table_bytes() const override { return public_key.hashes()->table().size_bytes(); }

  RapidPublicKey public_key;
};

class RapidMethod final : public Method {
 public:
  explicit RapidMethod(KeyRing& keys) : keys_(keys) {}

  std::optional<Refusal> prepare(const Key& entry, const CompactPacket& content,
                                 scheme::Packet& packet) override {
    const RapidPublicKey& key = static_cast<const RapidVerifyingKey&>(entry).public_key;
    if (content.type != key.type())
      return Refusal{Outcome::unknown_signer, "the key of this name has another size"};
    if (const std::optional<Schema>& schema = key.schema()) {
      const std::optional<Schema::Places> places = schema->places_in(content.payload);
      if (!places) return Refusal{Outcome::malformed, "the payload is outside the key's schema"};
      std::string& text = packet.notes<KeyedNotes>().payload;
      schema->write_text(*places, text);
      packet.record.payload = as_bytes(text);
    }

    crypto::RapidJob job{.key = key.hashes(), .data = content.proof};
    std::ranges::copy(content.nonce, job.token.begin());
    const std::optional<crypto::RapidEntries> entries = key.entries_of(job.token, content.message);
    if (!entries) {
      return revocation(entry, packet)
          .value_or(Refusal{Outcome::not_permitted,
                            format_detail("the key's schema has no PSID {}", content.psid)});
    }
    job.entries = *entries;
    packet.job = std::move(job);
    packet.replay_entry.fingerprint = fingerprint_of(content.message, content.nonce);
    return std::nullopt;
  }

  std::optional<Refusal> revocation(const Key& key, const scheme::Packet& /*packet*/) override {
    if (!keys_.retired().contains(key.id)) return std::nullopt;
    return Refusal{
        Outcome::revoked,
        "the key has signed two messages with one token, so anyone can alter its messages; replace it"};
  }

  void on_valid_signature(const scheme::Packet& packet) override {
    const crypto::RapidToken& token = std::get<crypto::RapidJob>(packet.job).token;
    const Use use = {packet.replay_entry.signer, big_endian(ByteView(token).first(8)),
                     big_endian(ByteView(token).last(8))};
    if (first_uses_.find_or_insert(use, packet.replay_entry.fingerprint) != packet.replay_entry.fingerprint)
      keys_.retire(big_endian(packet.record.signer));
  }

 private:
  /// A key's name and a token.
  using Use = std::array<uint64_t, 3>;
  struct UseHash {
    SaltedHash salted;
    size_t operator()(const Use& use) const { return salted(salted(salted(use[0]) ^ use[1]) ^ use[2]); }
  };

  KeyRing& keys_;
  /// The fingerprint of the message that each token signed.
  LruMap<Use, uint64_t, UseHash> first_uses_{remembered_tokens};
};

}  // namespace

std::unique_ptr<Key> RapidPublic::verifying_key(KeySetting setting) const {
  for (const uint64_t psid : setting.psids) {
    if (!schema || std::ranges::count(schema->psids(), psid) > 0) continue;
    throw Error(fmt::format("{} cannot speak for PSID {}, since its schema has only {}",
                            setting.file.string(), psid, fmt::join(schema->psids(), ", ")));
  }
  return std::make_unique<RapidVerifyingKey>(*this, std::move(setting));
}

std::unique_ptr<Method> make_rapid_method(KeyRing& keys) { return std::make_unique<RapidMethod>(keys); }

}  // namespace v2xauth::keyed
