#pragma once

#include "app/config/config.hpp"
#include "app/state/state_directory.hpp"
#include "app/state/trace_file.hpp"
#include "io/log.hpp"
#include "pipeline/pipeline.hpp"
#include "verifier/trust.hpp"

/// Saves state to the state directory and restores it, so that a restart changes no outcome.
namespace v2xauth::app {

// The next two functions run while the configured files are read, before the daemon locks the directory. Both
// add to `warnings`.

/// Returns the last good copies of the trust files, and the authorities that were learned from traffic.
verifier::TrustSettings remembered_trust(const Config& config, std::vector<std::string>& warnings);
/// Gives the hash-chain groups the key updates that could not be written to their own update files.
void restore_key_updates(const Config& config, keyed::KeyRing& keys, std::vector<std::string>& warnings);

class StateKeeper {
 public:
  /// Restores all other state. Throws Error as StateDirectory does. `trust` and `pipeline` must outlive this.
  StateKeeper(const Config& config, JudgingClock clock, verifier::Trust& trust, pipeline::Pipeline& pipeline);

  /// Saves what has changed. If nothing has, the call only compares a few counters.
  void save_changes();
  /// Retries whatever has failed. Call it about once a second while there is traffic or needs_review().
  void review();
  bool needs_review() const { return !traces_->is_open(); }

 private:
  void restore();
  void note_update(const keyed::Membership& member, uint32_t generation, keyed::Group::UpdateResult taking);
  void save_update(const keyed::Membership& member);

  verifier::Trust& trust_;
  std::vector<trust::Learned> learned_ = trust_.stores().learned();
  StateDirectory directory_;
  std::optional<TraceFile> traces_;
  io::log::RateLimited repair_log_;
  io::log::RateLimited conflict_log_;
  /// For each kind of file, the count of changes at which it was last saved.
  std::map<std::string_view, std::optional<uint64_t>> saved_at_;
};

}  // namespace v2xauth::app
