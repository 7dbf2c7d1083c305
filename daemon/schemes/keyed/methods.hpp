#pragma once

#include <variant>

#include "schemes/keyed/dkema/key.hpp"
#include "schemes/keyed/hashchain/key.hpp"
#include "schemes/keyed/rapid/key.hpp"

namespace v2xauth::keyed {

/// The kinds of key file. Each type has:
/// - `kind`, `key_name()`, `read()` and `write()` for the file, and `is_public` if it holds no secret;
/// - `verifying_key()`, or else `for_verifying`, the hint in the error message;
/// - `signer()`, or else the hint `for_signing`.
using KeyFile = std::variant<RapidPublic, RapidPrivate, GroupMember, GroupAuthority, DkemaSecret>;

constexpr std::string_view not_a_key_file = "is not a key file of `v2xauth pki rapid`, `member` or `dkema`";

/// A type of packet in the envelope.
struct Format {
  CompactType type;
  /// The scheme's name in records and in Key::scheme.
  std::string_view scheme;
  scheme::Proof proves;
  size_t proof_bytes;
  /// How many bytes of the key's name identify it.
  size_t id_bytes;
  /// The key ring must outlive the method. All formats of one scheme share one method.
  std::unique_ptr<Method> (*make_method)(KeyRing& keys);
  /// The sender's pseudonym and a key index take the place of the nonce.
  bool has_pseudonym = false;
};

/// Whoever can check a MAC can also make one, so a MAC proves only membership of a group.
inline constexpr auto formats = std::to_array<Format>({
    {CompactType::rapid_2048, RapidPublic::scheme, scheme::Proof::identity, 256, 8, make_rapid_method},
    {CompactType::rapid_3072, RapidPublic::scheme, scheme::Proof::identity, 384, 8, make_rapid_method},
    {CompactType::hash_chain, GroupMember::scheme, scheme::Proof::group, chain_tag_bytes, 4,
     make_hash_chain_method, true},
    {CompactType::dkema, DkemaSecret::scheme, scheme::Proof::group, 32, 8, make_dkema_method},
});

/// Returns null for a type that is not a standalone packet, such as a key update.
constexpr const Format* format_of(CompactType type) {
  const auto* const found = std::ranges::find(formats, type, &Format::type);
  return found != formats.end() ? found : nullptr;
}

}  // namespace v2xauth::keyed
