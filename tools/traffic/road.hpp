#pragma once

#include <random>

#include "tools/traffic/awareness.hpp"
#include "tools/traffic/dot2_writer.hpp"
#include "tools/traffic/keyed_road.hpp"
#include "tools/traffic/send/send_link.hpp"

namespace v2xauth::traffic {

constexpr double messages_per_vehicle_second = 10;

struct RoadSettings {
  /// "etsi" (CAMs in GeoNetworking), "ieee" (BSMs in WSMP), "send" (Neighbor Discovery), or a keyed scheme.
  std::string scheme = "etsi";
  /// For keyed schemes: "wsmp" for BSMs, which is the default, or "geonetworking" for CAMs.
  std::string carrier;
  size_t vehicles = 20;
  uint64_t count = 1000;
  /// This share of the frames, rounded to a whole number, has a signature that does not match.
  double forged = 0;
  /// Fixes the vehicles and which frames are forged. Keys and signatures come from OpenSSL's randomness.
  uint64_t seed = 1;
  double pseudonym_seconds = 300;
};

constexpr uint16_t united_states = 840;

/// The name from which a vehicle's linkage values are derived. Vehicles are numbered from 0.
std::string device_name(size_t vehicle);

struct RoadFrame {
  Bytes ethernet;
  bool forged;
};

/// Vehicles on two kilometres of road, which send in turn and change their pseudonyms at different times.
class Road {
 public:
  Road(const RoadSettings& settings, Credential authority, WallTime start);
  /// Uses the keys that `generate` has left in the directory. With `is_live`, slow work is done in advance.
  static Road from_directory(const RoadSettings& settings, const std::filesystem::path& directory,
                             WallTime start, bool is_live);

  bool has_next() const { return sent_ < settings_.count; }
  /// The next vehicle's message, generated at `time`. Times must not go back.
  RoadFrame next(WallTime time);

 private:
  struct Vehicle {
    VehicleState state;
    int64_t start_position = 0;
    bool has_started = false;
    std::optional<Credential> pseudonym;
    uint32_t pseudonyms_used = 0;
    WallTime pseudonym_until;
    WallTime certificate_due;
  };

  /// A number in [0, limit). The C++ distributions differ between libraries, so they are not used.
  uint64_t random_below(uint64_t limit) { return random_() % limit; }
  bool is_etsi() const { return settings_.scheme == "etsi" || settings_.carrier == "geonetworking"; }
  Road(const RoadSettings& settings, WallTime start);
  void advance(Vehicle& vehicle, WallTime time);
  Credential next_pseudonym(Vehicle& vehicle, WallTime time);
  Bytes forge(const MessageSpec& message, const Credential& victim);
  RoadFrame next_keyed(size_t vehicle);
  /// Decides whether the next frame is forged, and counts it as sent.
  bool draw_forgery();

  RoadSettings settings_;
  /// Exactly one of the next three members is set, depending on the scheme.
  std::unique_ptr<SendLink> link_;
  std::optional<Credential> authority_;
  std::optional<KeyedSenders> senders_;
  WallTime start_;
  Microseconds pseudonym_life_;
  std::mt19937_64 random_;
  std::optional<crypto::SigningKey> forger_key_;
  std::vector<Vehicle> vehicles_;
  uint64_t sent_ = 0;
  uint64_t forgeries_left_;
};

}  // namespace v2xauth::traffic
