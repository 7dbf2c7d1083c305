#pragma once

#include <algorithm>
#include <vector>

#include "base/memory/salted_hash.hpp"
#include "pipeline/queue/waiting_job.hpp"
#include "scheme/scheme.hpp"

namespace v2xauth::pipeline {

/// Gives each packet its priority class for the FairQueue.
class Ranker {
 public:
  /// A signer above this rate is demoted. A vehicle sends ten messages a second, a roadside unit some dozens.
  static constexpr uint16_t rate_limit_per_second = 100;

  /// The ranker serves one of `partitions`.
  explicit Ranker(std::vector<uint64_t> urgent_psids, size_t partitions = 1)
      : urgent_psids_(std::move(urgent_psids)), heard_(2 * counters / partitions) {}

  void set_urgent(const std::vector<uint64_t>& psids) { urgent_psids_ = psids; }

  Rank rank(const scheme::Packet& packet, size_t source, SteadyTime arrival) {
    if (packet.standing == scheme::Standing::self_certified) return Rank::demoted;
    const bool is_urgent = std::ranges::find(urgent_psids_, packet.record.psid) != urgent_psids_.end();
    if (packet.standing == scheme::Standing::unproven)
      return is_urgent ? Rank::urgent_unproven : Rank::unproven;
    if (exceeds_rate(packet.replay_entry.signer + source, is_urgent, arrival)) return Rank::demoted;
    return is_urgent ? Rank::urgent : Rank::proven;
  }

 private:
  /// Counts separately by source and urgency, so that forgeries in one flow cannot demote a signer in
  /// another.
  bool exceeds_rate(uint64_t signer_on_source, bool is_urgent, SteadyTime arrival) {
    if (arrival >= counting_until_) {
      std::ranges::fill(heard_, 0);
      counting_until_ = arrival + std::chrono::seconds(1);
    }
    uint16_t& heard = heard_[(2 * hash_(signer_on_source) + (is_urgent ? 1 : 0)) & (heard_.size() - 1)];
    if (heard == rate_limit_per_second) return true;
    ++heard;
    return false;
  }

  /// Signers are hashed to counters, so two signers can share one by chance.
  static constexpr size_t counters = 65536;

  std::vector<uint64_t> urgent_psids_;
  SaltedHash hash_;
  /// The size is a power of two.
  std::vector<uint16_t> heard_;
  SteadyTime counting_until_;
};

}  // namespace v2xauth::pipeline
