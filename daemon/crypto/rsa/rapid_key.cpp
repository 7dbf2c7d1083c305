#include "crypto/rsa/rapid_key.hpp"

#include "base/error.hpp"

namespace v2xauth::crypto {
namespace {

enum Purpose : uint8_t { of_component = 1, of_token = 2, of_message = 3 };
constexpr size_t message_prefix_bytes = 20;
constexpr size_t digest_limbs = 4;

std::array<uint8_t, 26> prefix_for(Purpose purpose, const RapidSalt& salt, size_t position, size_t length) {
  std::array<uint8_t, 26> prefix = {'R', 'A', '1', purpose};
  std::copy(salt.begin(), salt.end(), &prefix[4]);
  const uint64_t numbers = uint64_t{position} << 32 | length;
  for (size_t i = 0; i < 6; ++i) prefix[prefix.size() - 1 - i] = static_cast<uint8_t>(numbers >> 8 * i);
  return prefix;
}

void clear_top_bit(rsa::Number& number, size_t limbs) { number[limbs - 1] &= UINT64_MAX >> 1; }

rsa::Number component_hash(const RapidSalt& salt, size_t position, ByteView value, size_t limbs) {
  const sha::Hasher seed =
      sha::Hasher().add(prefix_for(of_component, salt, position, value.size())).add(value);
  std::array<uint8_t, sizeof(rsa::Number)> mask{};
  for (size_t part = 0; part < limbs / digest_limbs; ++part) {
    const std::array<uint8_t, 4> counter = {0, 0, 0, static_cast<uint8_t>(part)};
    std::ranges::copy(sha::Hasher(seed).add(counter).digest(), &mask[part * sizeof(Bytes32)]);
  }
  rsa::Number hash = rsa::from_big_endian(ByteView(mask).first(8 * limbs));
  clear_top_bit(hash, limbs);
  return hash;
}

size_t count_entries(const RapidKey::Values& values) {
  size_t entries = 0;
  for (const std::vector<Bytes>& of_position : values) entries += of_position.size();
  if (values.size() > most_rapid_positions || entries > most_rapid_entries)
    throw Error("the key has too many positions or values");
  return entries;
}

}  // namespace

RapidKey::RapidKey(ByteView modulus, const RapidSalt& salt, const Values& values)
    : form_(rsa::Modulus(modulus), values.size() + 1), salt_(salt) {
  const size_t limbs = form_.modulus.limbs();
  table_.reserve(count_entries(values) * limbs);
  for (size_t position = 0; position < values.size(); ++position) {
    first_entries_.push_back(static_cast<uint16_t>(entry_count()));
    for (const Bytes& value : values[position])
      std::copy_n(component_hash(salt, position, value, limbs).begin(), limbs, std::back_inserter(table_));
  }
}

RapidKey::Values RapidKey::free_form_values() {
  std::vector<Bytes> bytes(256);
  for (size_t value = 0; value < bytes.size(); ++value) bytes[value] = {static_cast<uint8_t>(value)};
  return {most_rapid_positions, bytes};
}

sha::Block RapidKey::block_of(const RapidToken& token) const {
  std::array<uint8_t, sizeof token + 4> with_counter{};
  std::ranges::copy(token, with_counter.begin());
  sha::Block block;
  sha::write_padded(block.data(), prefix_for(of_token, salt_, 0, token.size()), with_counter, 0);
  return block;
}

rsa::Number RapidKey::hash_of(const RapidToken& token) const {
  const size_t limbs = modulus().limbs();
  std::array<sha::Block, sizeof(rsa::Number) / sizeof(Bytes32)> blocks;
  blocks.fill(block_of(token));
  for (size_t part = 0; part < blocks.size(); ++part)
    blocks[part][counter_place] = static_cast<uint8_t>(part);

  rsa::Number hash{};
  size_t limb = limbs;
  for (size_t part = 0; limb > 0; part += 2) {
    std::array states = {sha::initial_hash, sha::initial_hash};
    sha::compress_two(states, {blocks[part].data(), blocks[part + 1].data()}, 1);
    for (const sha::Midstate& state : states) {
      for (size_t i = 0; i < state.size(); i += 2) hash[--limb] = uint64_t{state[i]} << 32 | state[i + 1];
    }
  }
  clear_top_bit(hash, limbs);
  return hash;
}

RapidEntries RapidKey::entries_of(const RapidToken& token, ByteView message) const {
  const auto prefix = prefix_for(of_message, salt_, 0, 0);
  const Bytes32 digest =
      sha::Hasher().add(ByteView(prefix).first(message_prefix_bytes)).add(token).add(message).digest();
  RapidEntries entries{};
  for (size_t position = 0; position < positions(); ++position)
    entries[position] = entry_of(position, digest[position]);
  return entries;
}

}  // namespace v2xauth::crypto
