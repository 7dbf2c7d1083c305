#include "schemes/send/cga.hpp"

#include "crypto/hash/hash.hpp"

namespace v2xauth::send::cga {
namespace {

constexpr size_t prefix_place = sizeof(crypto::search::Modifier);
constexpr size_t prefix_bytes = 8;
/// Hash2 zeroes the prefix and collision count (RFC 3972, section 3), so a modifier works for any of them.
constexpr size_t zeroed_bytes = prefix_bytes + 1;
/// The hashed bits of the interface identifier's first byte: all but Sec, u and g (RFC 3972, section 2).
constexpr uint8_t hashed_bits = 0x1c;

}  // namespace

const char* mismatch(const Ipv6Address& address, const CgaParameters& parameters, HashAlgorithm algorithm) {
  if (parameters.collisions > most_collisions) return "the collision count is above 2";
  if (!same_bytes(parameters.prefix, ByteView(address).first(prefix_bytes)))
    return "the parameters are for another prefix";
  Ipv6Address bare = address;
  bare[prefix_bytes] &= hashed_bits;
  if (bare != address_of(parameters.encoding, 0, algorithm))
    return "the interface identifier is not the hash of the parameters";
  if (sec_of(address) == 0) return nullptr;

  std::array<uint8_t, most_cga_parameter_bytes> buffer;
  std::ranges::copy(parameters.encoding, buffer.begin());
  std::fill_n(&buffer[prefix_place], zeroed_bytes, 0);
  const crypto::Digest hash2 = digest_of(algorithm, ByteView(buffer).first(parameters.encoding.size()));
  const bool fits =
      std::ranges::all_of(hash2.view().first(2 * sec_of(address)), [](uint8_t byte) { return byte == 0; });
  return fits ? nullptr : "the modifier does not have the work in it that Sec claims";
}

Ipv6Address address_of(ByteView parameters, unsigned sec, HashAlgorithm algorithm) {
  Ipv6Address address;
  std::ranges::copy(parameters.subspan(prefix_place, prefix_bytes), address.begin());
  std::copy_n(digest_of(algorithm, parameters).bytes.begin(), address.size() - prefix_bytes,
              &address[prefix_bytes]);
  address[prefix_bytes] = static_cast<uint8_t>(sec << 5 | (address[prefix_bytes] & hashed_bits));
  return address;
}

crypto::search::Puzzle puzzle_for(ByteView key_and_extensions, unsigned sec, HashAlgorithm algorithm) {
  crypto::search::Puzzle puzzle{algorithm, Bytes(zeroed_bytes + key_and_extensions.size()), 16 * sec};
  std::ranges::copy(key_and_extensions, puzzle.rest.begin() + zeroed_bytes);
  return puzzle;
}

}  // namespace v2xauth::send::cga
