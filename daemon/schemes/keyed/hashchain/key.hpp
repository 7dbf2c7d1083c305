#pragma once

#include "schemes/keyed/hashchain/key_update.hpp"
#include "schemes/keyed/key_text.hpp"
#include "schemes/keyed/method.hpp"
#include "schemes/keyed/signing.hpp"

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

}  // namespace v2xauth::keyed
