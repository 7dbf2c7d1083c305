#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "base/time.hpp"

/// The table of V2X services, with one row for each known PSID (which ETSI calls an ITS-AID).
namespace v2xauth::link {

namespace psid {
constexpr uint64_t bsm = 32;
constexpr uint64_t certificate_management = 35;
constexpr uint64_t cam = 36;
constexpr uint64_t denm = 37;
constexpr uint64_t spat = 130;
constexpr uint64_t certificate_distribution = 136;
constexpr uint64_t spatem = 137;
constexpr uint64_t mapem = 138;
constexpr uint64_t ivim = 139;
constexpr uint64_t srem = 140;
constexpr uint64_t ieee_crl = 256;
constexpr uint64_t etsi_crl = 622;
constexpr uint64_t etsi_certificate_request = 623;
constexpr uint64_t etsi_trust_list = 624;
}  // namespace psid

constexpr uint16_t cam_btp_port = 2001;

/// Identifies a message's service, and what a client subscribes to: a PSID, or Neighbor Discovery.
struct ServiceId {
  std::optional<uint64_t> psid;

  static constexpr ServiceId neighbor_discovery() { return {}; }
};

struct Service {
  /// The family also says how message ids are read: from ETSI's ItsPduHeader, or an SAE J2735 MessageFrame.
  enum class Family : uint8_t { ieee, etsi };

  enum class Kind : uint8_t {
    /// Each message is signed anew, so a repeat is a replay.
    momentary,
    /// A message is signed once and rebroadcast, so that vehicles which arrive later receive it.
    standing,
  };

  enum class Payload : uint8_t {
    /// The payload is a message with one of `message_ids`.
    message,
    /// The format is not checked, but the payload must not start like another service's message.
    any,
    /// A signed CRL or trust list, with or without GeoNetworking headers. It is checked like `any`.
    list,
    empty,
  };

  /// The header profiles of ETSI TS 103 097, clause 7.1, and of SAE J2945/1. Receivers do not hold a BSM to
  /// its own.
  enum class Profile : uint8_t { generic, cam, denm, bsm };

  uint64_t psid = 0;
  /// The usual short name of the service's messages, such as "cam", or empty.
  std::string_view name;
  Family family = Family::ieee;
  Kind kind = Kind::momentary;
  Payload payload = Payload::any;
  /// This list and `btp_ports` are padded with zeros. The first entry of each is the service's own.
  std::array<uint8_t, 3> message_ids{};
  /// The well-known ports of ETSI TS 103 248.
  std::array<uint16_t, 3> btp_ports{};
  Profile profile = Profile::generic;
  /// The default freshness window: the C2C-CC profile for ETSI, and that of SAE J2945/1 for the rest.
  Microseconds max_age = std::chrono::seconds(family == Family::etsi ? 600 : 30);
  Microseconds max_ahead = std::chrono::milliseconds(family == Family::etsi ? 220 : 30'000);
  /// False only for the placeholder that service_of() returns for a PSID outside the table.
  bool is_known = true;

  bool is_etsi() const { return family == Family::etsi; }
  bool is_standing() const { return kind == Kind::standing; }
  /// Whether the signed payload starts with GeoNetworking headers.
  bool signs_geonetworking_headers() const { return is_etsi() && payload != Payload::list; }
  /// How long a sender names its certificate by digest before it attaches it again. Zero means never.
  Microseconds certificate_interval() const {
    return std::chrono::milliseconds(profile == Profile::cam ? 1000 : profile == Profile::bsm ? 450 : 0);
  }
  /// A CAM and a BSM have their position in the payload alone.
  bool may_have_location() const { return profile == Profile::generic || profile == Profile::denm; }
  bool may_have_expiry() const { return profile == Profile::generic && (is_standing() || !is_known); }
  bool carries(Family of_message, uint64_t id) const {
    return of_message == family && id != 0 && std::ranges::count(message_ids, id) > 0;
  }
  /// False if `port` is well known, and is not one of this service's.
  bool may_use_btp_port(uint16_t port) const;
};

const Service& service_of(uint64_t psid);

/// Parses a number in decimal, or in hex after 0x, or a service's name in any letter case.
std::optional<uint64_t> parse_psid(std::string_view text);
std::vector<std::string_view> service_names();
/// Returns a warning if the number is a service's PSID as WSMP encodes it, which V2X Hub and roadside units
/// show.
std::string doubt_about_psid(uint64_t psid);

/// Whether roadside units sign the service's momentary messages themselves, and so by their own clocks.
inline bool is_signed_at_the_roadside(uint64_t of_message) {
  return of_message == psid::spat || of_message == psid::spatem;
}

// Both return null if no service in the table matches.

/// Returns the service that owns a message type. Other services may carry that type too.
const Service* service_of_message(Service::Family family, uint64_t id);
const Service* service_of_btp_port(uint16_t port);

}  // namespace v2xauth::link
