#include "schemes/keyed/hashchain/key.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.hpp"
#include "crypto/openssl/random.hpp"

namespace v2xauth::keyed {

namespace {

GroupSecret read_group_secret(KeyTextReader& in, ByteView name) {
  GroupSecret key;
  key.terms.group = static_cast<uint32_t>(big_endian(name.first(4)));
  key.terms.generation = static_cast<uint32_t>(big_endian(name.last(4)));
  in.fill("secret", key.secret);
  key.terms.start = in.number("start", compact_time_limit);
  key.terms.period_ms = static_cast<uint32_t>(in.number("period-ms", UINT32_MAX));
  key.terms.periods = static_cast<uint32_t>(in.number("periods", UINT32_MAX));
  key.terms.indices = static_cast<uint16_t>(in.number("indices", UINT16_MAX));
  if (const char* problem = key.terms.problem()) throw Error(problem);
  key.depth = static_cast<uint32_t>(in.number("depth", GroupSecret::greatest_depth));
  return key;
}

KeyTextWriter& write_group_secret(KeyTextWriter& out, const GroupSecret& key) {
  out.bytes("secret", key.secret).number("start", key.terms.start).number("period-ms", key.terms.period_ms);
  return out.number("periods", key.terms.periods)
      .number("indices", key.terms.indices)
      .number("depth", key.depth);
}

}  // namespace

GroupAuthority new_group(ChainParameters terms, uint32_t depth) {
  if (const char* problem = terms.problem()) throw Error(problem);
  terms.group = static_cast<uint32_t>(big_endian(crypto::random_array<KeyName>()));
  return {{terms, crypto::random_array<Secret32>(), depth}, crypto::random_array<Secret32>(), {}};
}

GroupMember GroupMember::read(KeyTextReader& in, const KeyName& name) {
  GroupMember key{read_group_secret(in, name)};
  key.number = static_cast<uint32_t>(in.number("member", key.member_count() - 1));
  key.path.resize((key.depth + 1) * sizeof(Bytes32));
  in.fill("path", key.path);
  return key;
}

void GroupMember::write(KeyTextWriter& out) const {
  write_group_secret(out, *this).number("member", number).bytes("path", path);
}

GroupAuthority GroupAuthority::read(KeyTextReader& in, const KeyName& name) {
  GroupAuthority key{read_group_secret(in, name)};
  in.fill("master", key.master);
  if (in.is_at("revoked")) key.revoked = in.numbers("revoked", key.member_count() - 1);
  return key;
}

void GroupAuthority::write(KeyTextWriter& out) const {
  write_group_secret(out, *this).bytes("master", master);
  if (!revoked.empty()) out.text("revoked", fmt::format("{}", fmt::join(revoked, ",")));
}

}  // namespace v2xauth::keyed
