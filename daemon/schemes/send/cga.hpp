#pragma once

#include "base/ipv6.hpp"
#include "crypto/search/searcher.hpp"
#include "schemes/send/cga_parameters.hpp"

/// Cryptographically Generated Addresses (RFC 3972). Only SHA-1 is standard. Another hash can replace it in
/// Hash1 and Hash2, but nothing in the address says so.
namespace v2xauth::send::cga {

using crypto::HashAlgorithm;

inline constexpr std::array hash_algorithms = {HashAlgorithm::sha1, HashAlgorithm::sha256,
                                               HashAlgorithm::sha512};
inline constexpr std::array hash_names = {name_of(hash_algorithms[0]), name_of(hash_algorithms[1]),
                                          name_of(hash_algorithms[2])};

/// RFC 4982 reserves higher Sec values for other hashes.
constexpr unsigned highest_sec = 2;
constexpr uint8_t most_collisions = 2;

constexpr unsigned sec_of(const Ipv6Address& address) { return address[8] >> 5; }

/// Verifies a CGA (RFC 3972, section 5). Returns why the address does not match, or null if it does.
const char* mismatch(const Ipv6Address& address, const CgaParameters& parameters, HashAlgorithm algorithm);

/// Generates a CGA (RFC 3972, section 4). The modifier must already solve puzzle_for() for this Sec.
Ipv6Address address_of(ByteView parameters, unsigned sec, HashAlgorithm algorithm);
crypto::search::Puzzle puzzle_for(ByteView key_and_extensions, unsigned sec, HashAlgorithm algorithm);

}  // namespace v2xauth::send::cga
