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

HashChain::HashChain(const ChainParameters& terms, const Bytes32& secret) : terms_(terms) {
  const size_t count = size_t{terms.periods} * terms.indices;
  keys_.reserve(count);
  for (Secret32 link = secret; keys_.size() < count;) {
    link = crypto::sha::Hasher().add(link).digest();
    keys_.emplace_back(crypto::HmacKey(link).tag(as_bytes("mac key")));
  }
}

std::optional<CompactTime> HashChain::time_of(uint32_t index, uint32_t low_bits) const {
  if (index >= keys_.size()) return std::nullopt;
  const CompactTime period_start = terms_.start + uint64_t{terms_.period_ms} * (index / terms_.indices);
  const uint32_t offset = low_bits - static_cast<uint32_t>(period_start);
  return offset < terms_.period_ms ? std::optional(period_start + offset) : std::nullopt;
}

uint32_t HashChain::first_index_at(CompactTime time) const {
  return static_cast<uint32_t>((time - terms_.start) / terms_.period_ms * terms_.indices);
}

std::array<uint8_t, 48> chain_tag_head(ByteView envelope, ByteView pseudonym, uint32_t index,
                                       CompactTime time) {
  std::array<uint8_t, 48> head;
  uint8_t* out = std::copy_n(envelope.begin(), compact_envelope_bytes, head.begin());
  out = std::copy_n(pseudonym.begin(), sizeof(Pseudonym), out);
  for (size_t i = sizeof index; i-- > 0;) *out++ = static_cast<uint8_t>(index >> 8 * i);
  for (size_t i = sizeof time; i-- > 0;) *out++ = static_cast<uint8_t>(time >> 8 * i);
  return head;
}

}  // namespace v2xauth::keyed
