#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>

#include "base/memory/lru_map.hpp"
#include "base/memory/salted_hash.hpp"
#include "scheme/record.hpp"

namespace v2xauth::cli {

/// How far the record's generation time is ahead of its capture time, if it has both.
inline std::optional<Microseconds> lead_of(const scheme::Record& record) {
  if (!record.generated || !record.received) return std::nullopt;
  return *record.generated - *record.received;
}

/// Gathers, in bounded memory, who signed a file's frames and what would get more of them verified.
class RunSummary {
 public:
  struct Tally {
    std::array<uint64_t, outcome_count> outcomes{};
    uint64_t frames = 0;
    /// The least and the most that its frames' generation times are ahead of their capture times.
    std::optional<std::pair<Microseconds, Microseconds>> leads;

    uint64_t refused() const { return frames - outcomes[index_of(Outcome::verified)]; }
  };

  /// `clock_offset` is the one that the frames are judged with. `trust_command` would fetch a missing issuer.
  RunSummary(Microseconds clock_offset, std::string trust_command)
      : clock_offset_(clock_offset), trust_command_(std::move(trust_command)) {}

  void add(const scheme::Record& record);

  /// The signers with the most refused frames, and the advice.
  std::string text() const;
  /// Adds `signers`, `missing_issuers` and `advice`.
  void add_to(nlohmann::ordered_json& json) const;

  /// The signers, sorted by their number of refused frames, most first.
  std::vector<std::pair<std::string_view, const Tally*>> signers_by_trouble() const;
  bool has_unlisted_signers() const { return frames_of_others_ > 0; }
  /// Each missing issuer with the number of frames that need it, most first.
  std::vector<std::pair<std::string, uint64_t>> missing_issuers() const;
  std::vector<std::string> advice() const;

 private:
  struct Example {
    uint64_t frame = 0;
    std::string detail;
  };

  std::string clock_advice() const;

  Microseconds clock_offset_;
  std::string trust_command_;
  Tally total_;
  std::array<Example, outcome_count> first_of_;
  std::vector<std::pair<std::string, Tally>> signers_;
  SaltedHash hash_;
  /// The capacity is unlimited, so nothing is ever evicted.
  LruMap<uint64_t, size_t, SaltedHash> place_of_signer_{SIZE_MAX};
  /// Frames whose signers found the table full.
  uint64_t frames_of_others_ = 0;
  std::map<std::string, uint64_t> missing_issuers_;
  /// The ages of the first frames that were `stale` or `future`.
  std::vector<Microseconds> ages_;
  uint64_t unchecked_regions_ = 0;
  /// The unknown signers that are keys, and not certificates.
  uint64_t without_key_ = 0;
  uint64_t before_certificate_ = 0;
  uint64_t routers_without_path_ = 0;
};

}  // namespace v2xauth::cli
