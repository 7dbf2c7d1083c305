#pragma once

#include <nlohmann/json_fwd.hpp>

#include <map>

#include "base/memory/lru_map.hpp"
#include "base/memory/salted_hash.hpp"
#include "pipeline/statistics/senders.hpp"

namespace v2xauth::cli {

/// Gathers, in bounded memory, who signed a file's frames and what would get more of them verified.
class RunSummary {
 public:
  struct Tally {
    std::array<uint64_t, outcome_count> outcomes{};
    uint64_t frames = 0;
    /// The least and the most that its frames' generation times are ahead of their capture times.
    std::optional<std::pair<Microseconds, Microseconds>> leads;

    /// Duplicates are no faults, since healthy units overlap and standing messages are repeated.
    uint64_t refused() const {
      return frames - outcomes[index_of(Outcome::verified)] - outcomes[index_of(Outcome::duplicate)];
    }
  };

  /// `clock_offset` is the one that the frames are judged with. `trust_command` would fetch a missing issuer.
  RunSummary(Microseconds clock_offset, std::string trust_command)
      : clock_offset_(clock_offset), trust_command_(std::move(trust_command)) {}

  void add(const scheme::Record& record);
  /// Call it after the last record. The senders must outlast this object.
  void set_senders(std::vector<const pipeline::Sender*> senders) { senders_ = std::move(senders); }
  const std::vector<const pipeline::Sender*>& senders() const { return senders_; }
  /// The key is absent for frames without a PSID, or with one of too many.
  const std::map<std::optional<uint64_t>, pipeline::Outcomes>& services() const { return services_; }
  /// A sentence on what the signatures alone have shown. Empty if the outcomes say the same.
  std::string signatures_text() const;

  /// The signers with the most refused frames, and the advice.
  std::string text() const;
  /// Adds `signatures`, `signers`, `missing_issuers` and `advice`.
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
  void add_sender_advice(std::vector<std::string>& lines) const;

  Microseconds clock_offset_;
  std::string trust_command_;
  Tally total_;
  std::array<Example, outcome_count> first_of_;
  uint64_t valid_signatures_ = 0;
  uint64_t invalid_signatures_ = 0;
  uint64_t unchecked_signatures_ = 0;
  /// Frames whose signatures are unchecked because their keys follow from a missing issuer's.
  uint64_t without_issuers_key_ = 0;
  bool is_age_unchecked_ = false;
  /// The first frame with an invalid signature whose outcome is that of an earlier check.
  Example first_hidden_forgery_;
  /// What frames without their issuers would be if those were there.
  std::map<Outcome, std::pair<uint64_t, Example>> next_outcomes_;
  /// The first frame whose issuer is there, but is named wrongly.
  Example first_misnamed_;
  std::vector<const pipeline::Sender*> senders_;
  std::map<std::optional<uint64_t>, pipeline::Outcomes> services_;
  uint64_t on_time_ = 0;
  uint64_t not_on_time_ = 0;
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
