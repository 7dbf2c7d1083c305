#pragma once

#include "crypto/rsa/private_key.hpp"
#include "schemes/keyed/hashchain/key_update.hpp"
#include "schemes/keyed/rapid/schema.hpp"

/// The keys of Rapid Authentication, hash chains and DKEMA.
namespace v2xauth::keyed {

struct RapidPublic {
  KeyName name{};
  crypto::RapidSalt salt{};
  Bytes modulus;
  /// Without one, the key is free-form.
  std::optional<Schema> schema;
};

struct RapidPrivate {
  RapidPublic public_part;
  crypto::rsa::PrivateKey key;
};

/// What both kinds of a group's files hold.
struct GroupSecret {
  static constexpr uint32_t greatest_depth = 24;

  ChainTerms terms;
  Secret32 secret;
  /// Of the tree whose leaves are the members.
  uint32_t depth = 0;

  uint32_t member_count() const { return uint32_t{1} << depth; }
};

struct GroupMember : GroupSecret {
  uint32_t number = 0;
  /// The keys of its nodes, from the root down.
  SecretBytes path;
};

struct GroupAuthority : GroupSecret {
  Secret32 master;
  std::vector<uint64_t> revoked;
};

struct DkemaSecret {
  KeyName name{};
  Secret32 secret;
};

RapidPrivate new_rapid_key(size_t bits, std::optional<Schema> schema);
/// The terms get a random group number.
GroupAuthority new_group(ChainTerms terms, uint32_t depth);
DkemaSecret new_dkema_key();

}  // namespace v2xauth::keyed
