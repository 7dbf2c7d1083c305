#pragma once

#include <map>
#include <mutex>

#include "base/memory/lru_map.hpp"
#include "schemes/dot2/trust/certificate.hpp"

namespace v2xauth::dot2 {

/// Allows something so many times in each second.
class SecondQuota {
 public:
  bool take(SteadyTime now, unsigned most) {
    if (now >= end_) {
      end_ = now + std::chrono::seconds(1);
      taken_ = 0;
    }
    return taken_ < most && ++taken_ > 0;
  }

 private:
  SteadyTime end_;
  unsigned taken_ = 0;
};

/// The exchange of certificates inside CAMs (ETSI TS 103 097, clause 7.1.1): what the station has heard, as
/// far as it changes its next CAM. One thread may hear while another signs.
class PeerRequests {
 public:
  /// What one signer has already acted on.
  struct Progress {
    uint64_t certificate_sent = 0;
    SecondQuota extra_certificates;
  };

  struct ForCam {
    bool attaches_certificate = false;
    Bytes inline_request;
    Bytes requested_certificate;
  };

  /// The authorities that may be handed on, which must be valid under an anchor.
  void set_authorities(const std::vector<CertificatePtr>& authorities);
  /// Takes the record of a CAM, whatever its outcome.
  void hear(const scheme::Record& record, SteadyTime now);
  /// `is_due` says that the CAM carries the certificate of `own` anyway.
  ForCam for_next_cam(const HashedId8& own, bool is_due, Progress& progress, SteadyTime now);

 private:
  /// A HashedId3, as a number.
  using ShortId = uint32_t;

  struct Noted {
    ShortId id;
    SteadyTime time;
  };

  struct Authority {
    Bytes encoding;
    wire::Validity validity;
  };

  static void note(std::vector<Noted>& list, ShortId id, SteadyTime now);
  static void forget(std::vector<Noted>& list, ShortId id);
  void take_requests(const scheme::Record& record, SteadyTime now);

  static constexpr size_t remembered_stations = 4096;

  std::mutex mutex_;
  std::map<ShortId, Authority> authorities_;
  /// The certificates that this station lacks, and the authorities that others lack. The latest are last.
  std::vector<Noted> lacking_;
  std::vector<Noted> to_hand_on_;
  SecondQuota answers_;
  /// Counts the CAMs that have been heard. The next three members hold such counts.
  uint64_t heard_ = 0;
  uint64_t last_stranger_ = 0;
  uint64_t last_new_neighbour_ = 0;
  LruMap<ShortId, uint64_t, SaltedHash> last_request_for_{remembered_stations};
  LruMap<uint64_t, bool, SaltedHash> neighbours_{remembered_stations};
};

}  // namespace v2xauth::dot2
