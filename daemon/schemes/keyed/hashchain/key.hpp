#pragma once

#include "crypto/mac/hmac.hpp"
#include "schemes/keyed/hashchain/key_update.hpp"
#include "schemes/keyed/key_text.hpp"
#include "schemes/keyed/method.hpp"

namespace v2xauth::keyed {

constexpr size_t chain_tag_bytes = 12;

/// The fields that a member's and an authority's key files share.
struct GroupSecret {
  static constexpr uint32_t greatest_depth = 24;

  ChainParameters terms;
  Secret32 secret;
  /// The depth of the tree whose leaves are the members.
  uint32_t depth = 0;

  uint32_t member_count() const { return uint32_t{1} << depth; }
  KeyName key_name() const { return terms.name(); }
};

struct GroupMember : GroupSecret {
  static constexpr std::string_view scheme = "hashchain";
  static constexpr std::string_view kind = "hashchain-member";
  static constexpr bool has_updates = true;

  uint32_t number = 0;
  /// The keys of the member's nodes, from the root down.
  SecretBytes path;

  static GroupMember read(KeyTextReader& in, const KeyName& name);
  void write(KeyTextWriter& out) const;
  std::unique_ptr<Key> verifying_key(KeySetting setting) const;
  std::unique_ptr<scheme::Signer> signer(const scheme::SignerFiles& files,
                                         const SignerOptions& options) const;
};

struct GroupAuthority : GroupSecret {
  static constexpr std::string_view kind = "hashchain-authority";
  static constexpr std::string_view for_verifying = "verifying takes one from `v2xauth pki member`";
  static constexpr std::string_view for_signing = "signing takes one from `v2xauth pki member`";

  Secret32 master;
  std::vector<uint64_t> revoked;

  static GroupAuthority read(KeyTextReader& in, const KeyName& name);
  void write(KeyTextWriter& out) const;
};

/// Creates a group, and gives `terms` a random group number.
GroupAuthority new_group(ChainParameters terms, uint32_t depth);
std::unique_ptr<Method> make_hash_chain_method(KeyRing& keys);

/// Holds every index's MAC key, derived up front so that no packet can make a receiver walk the chain.
class HashChain {
 public:
  HashChain(const ChainParameters& terms, const Bytes32& secret);

  const ChainParameters& terms() const { return terms_; }
  const crypto::HmacKey& key_at(uint32_t index) const { return keys_.at(index); }

  /// Returns the time in the index's period that has these low 32 bits, if there is one.
  std::optional<CompactTime> time_of(uint32_t index, uint32_t low_bits) const;
  /// Returns the first index of the period that contains `time`, which must lie within the chain.
  uint32_t first_index_at(CompactTime time) const;

 private:
  ChainParameters terms_;
  std::vector<crypto::HmacKey> keys_;
};

/// Returns the bytes that a hash chain's tag covers before the payload.
std::array<uint8_t, 48> chain_tag_head(ByteView envelope, ByteView pseudonym, uint32_t index,
                                       CompactTime time);

}  // namespace v2xauth::keyed
