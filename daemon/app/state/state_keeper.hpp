#pragma once

#include "app/config/config.hpp"
#include "app/state/state_directory.hpp"
#include "app/state/trace_file.hpp"
#include "io/log.hpp"
#include "pipeline/pipeline.hpp"
#include "verifier/trust/trust.hpp"

/// What goes into the state directory, and how it comes back, so that a restart changes no verdict.
namespace v2xauth::app {

// These two are needed to read the configured files, before the daemon holds the directory. They add
// warnings.

/// With the good copies of trust files, and the overheard authorities.
verifier::TrustSettings remembered_trust(const Config& config, std::vector<std::string>& warnings);
/// Gives the groups the updates that their own files could not take.
void restore_key_updates(const Config& config, keyed::KeyRing& keys, std::vector<std::string>& warnings);

class StateKeeper {
 public:
  /// Restores the rest. Throws Error as StateDirectory does. The other two must outlast it.
  StateKeeper(const Config& config, JudgingClock clock, verifier::Trust& trust, pipeline::Pipeline& pipeline);

  /// Saves what has changed. If nothing has, it only compares a few numbers.
  void save_changes();
  /// Call it about once a second. It tries again whatever has failed.
  void review();

 private:
  void restore();
  void note_update(const keyed::Membership& member, uint32_t generation, keyed::Group::UpdateResult taking);
  void save_update(const keyed::Membership& member);

  verifier::Trust& trust_;
  StateDirectory directory_;
  std::optional<TraceFile> traces_;
  io::log::RateLimited repair_log_;
  io::log::RateLimited conflict_log_;
  /// For each kind of file, the count of changes at which it was last saved.
  std::array<std::optional<uint64_t>, 5> saved_at_;
};

}  // namespace v2xauth::app
