#include "schemes/keyed/hashchain/key_tree.hpp"

#include <fmt/format.h>
#include <openssl/err.h>

#include <set>

#include "base/error.hpp"
#include "crypto/mac/hmac.hpp"
#include "crypto/openssl/random.hpp"

namespace v2xauth::keyed {
namespace {

constexpr uint32_t root = 1;

Secret32 key_of_node(const GroupAuthority& authority, uint32_t node) {
  return crypto::HmacKey(authority.master).tag(as_bytes("node"), link::Writer().u32(node).bytes());
}

uint32_t leaf_of(const GroupSecret& group, uint64_t member) {
  if (member < group.member_count()) return group.member_count() + static_cast<uint32_t>(member);
  throw Error(fmt::format("the group's members are numbered from 0 to {}, so there is no member {}",
                          group.member_count() - 1, member));
}

/// Returns the largest subtrees without a revoked leaf: the siblings along the paths to revoked leaves.
std::vector<uint32_t> subtree_cover(const GroupAuthority& authority) {
  if (authority.revoked.empty()) return {root};
  std::set<uint32_t> exposed;
  for (const uint64_t member : authority.revoked) {
    for (uint32_t node = leaf_of(authority, member); node > root; node /= 2) exposed.insert(node);
  }
  std::vector<uint32_t> nodes;
  for (const uint32_t node : exposed) {
    if (!exposed.contains(node ^ 1)) nodes.push_back(node ^ 1);
  }
  return nodes;
}

enum class Way : uint8_t { unwrap, wrap };

/// AES key wrap. Unwrapping fails unless the node key and the update's header match those used to wrap.
bool run_key_wrap(Way way, ByteView node_key, const KeyUpdate& update, ByteView in, std::span<uint8_t> out) {
  const Secret32 key = crypto::HmacKey(node_key).tag(update.header());
  const Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> cipher(EVP_CIPHER_CTX_new());
  crypto::openssl::require(cipher && EVP_CipherInit_ex(cipher.get(), EVP_aes_256_wrap(), nullptr, key.data(),
                                                       nullptr, way == Way::wrap ? 1 : 0) == 1,
                           "start a key wrap");
  Secret<std::array<uint8_t, 64>> result;
  int size = 0;
  const bool is_done =
      EVP_CipherUpdate(cipher.get(), result.data(), &size, in.data(), static_cast<int>(in.size())) == 1 &&
      static_cast<size_t>(size) == out.size();
  std::copy_n(result.begin(), out.size(), out.begin());
  ERR_clear_error();
  return is_done;
}

}  // namespace

GroupMember enrol(const GroupAuthority& authority, uint64_t number) {
  const uint32_t leaf = leaf_of(authority, number);
  if (std::ranges::count(authority.revoked, number) > 0)
    throw Error(fmt::format("member {} is revoked; give it a new number", number));
  GroupMember member{authority, static_cast<uint32_t>(number)};
  for (uint32_t level = 0; level <= authority.depth; ++level) {
    const Secret32 key = key_of_node(authority, leaf >> (authority.depth - level));
    member.path.insert(member.path.end(), key.begin(), key.end());
  }
  return member;
}

Rekeying rekey(const GroupAuthority& authority, std::span<const uint64_t> revoked, CompactTime start,
               CompactTime earlier_end) {
  GroupAuthority next = authority;
  if (++next.terms.generation == 0) throw Error("the group has no generation left");
  next.terms.start = start;
  if (const char* problem = next.terms.problem()) throw Error(problem);
  crypto::randomise(next.secret);
  std::set<uint64_t> all(revoked.begin(), revoked.end());
  all.insert(authority.revoked.begin(), authority.revoked.end());
  next.revoked.assign(all.begin(), all.end());
  std::ranges::for_each(all, [&](uint64_t member) { leaf_of(next, member); });

  const KeyUpdate empty{next.terms, earlier_end};
  std::vector updates = {empty};
  for (const uint32_t node : subtree_cover(next)) {
    if (updates.back().entries.size() == KeyUpdate::most_entries) updates.push_back(empty);
    WrappedSecret entry{.node = node};
    crypto::openssl::require(
        run_key_wrap(Way::wrap, key_of_node(next, node), empty, next.secret, entry.bytes), "wrap a key");
    updates.back().entries.push_back(entry);
  }
  return {next, updates};
}

std::optional<Secret32> unwrap_secret(const GroupMember& member, const KeyUpdate& update) {
  const uint32_t leaf = leaf_of(member, member.number);
  for (uint32_t level = 0; level <= member.depth; ++level) {
    const auto entry =
        std::ranges::find(update.entries, leaf >> (member.depth - level), &WrappedSecret::node);
    const ByteView key = ByteView(member.path).subspan(level * sizeof(Bytes32), sizeof(Bytes32));
    Secret32 secret;
    if (entry != update.entries.end() && run_key_wrap(Way::unwrap, key, update, entry->bytes, secret))
      return secret;
  }
  return std::nullopt;
}

}  // namespace v2xauth::keyed
