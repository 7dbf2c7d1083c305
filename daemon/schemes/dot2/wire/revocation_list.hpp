#pragma once

#include "schemes/dot2/wire/certificate.hpp"

/// The signed content of the CRLs of IEEE 1609.2 (clause 7.3) and ETSI TS 102 941 (clause 6.3.3).
namespace v2xauth::dot2::wire {

constexpr size_t hashed_id10_bytes = 10;

struct LinkageSeed {
  uint16_t authority = 0;
  std::array<uint8_t, 16> value{};

  bool operator==(const LinkageSeed&) const = default;
};

/// A revoked device or group, identified by its two linkage authorities' seeds for the list's period.
struct LinkageEntry {
  std::array<LinkageSeed, 2> seeds;
  uint16_t last_period = 0;
  /// The device's jmax. Unused for a group.
  uint8_t last_index = 0;
};

struct RevocationList {
  enum class Kind : uint8_t { etsi, hashes, linkage };

  Kind kind = Kind::etsi;
  bool is_full = true;
  link::ItsTime issued = 0;
  link::ItsTime next_update = 0;
  /// crlCraca and crlSeries, which say which certificates an IEEE list applies to.
  ByteView craca;
  uint16_t series = 0;

  /// HashedId8 for ETSI and HashedId10 for IEEE. They point into the bytes that were read.
  std::vector<ByteView> ids;
  uint16_t period = 0;
  std::vector<LinkageEntry> devices;
  std::vector<LinkageEntry> groups;
};

/// Whether signed data of this service may be a revocation list.
bool carries_revocation_lists(uint64_t psid);

/// An extension that is not understood might revoke more, so it makes the list `unsupported`.
std::optional<Refusal> read_revocation_list(uint64_t psid, ByteView payload, RevocationList& list);

/// CrlSsp: the lists that the holder of PSID 256 may sign.
struct RevocationPermission {
  bool issuer_is_craca = false;
  std::vector<uint16_t> series;
};

std::optional<RevocationPermission> read_revocation_permission(ByteView ssp);

}  // namespace v2xauth::dot2::wire
