#pragma once

#include "app/journal/journal.hpp"
#include "app/reload/setup.hpp"
#include "app/signing/signing.hpp"
#include "app/state/state_keeper.hpp"
#include "io/input/inputs.hpp"
#include "io/output/forwarder.hpp"
#include "verifier/verifier.hpp"

namespace v2xauth::app {

/// The verifier with its inputs, forwarding, signing and saved state: everything that a reload can change.
class Engine {
 public:
  /// A Setup whose sockets are already open, so that applying it cannot fail.
  struct Change {
    Setup setup;
    io::InputPlan inputs;
    io::Forwarder::Plan forwards;
  };

  /// The part of a reload that is applied even if the configuration or a key file has a mistake, because it
  /// may revoke trust.
  struct PartialChange {
    /// Absent if the trust directory cannot be read.
    std::optional<verifier::LoadedTrust> trust;
    /// The keys that may stay. Absent if the configuration cannot be read.
    std::optional<std::vector<keyed::KeySetting>> keys;
  };

  Engine(Setup setup, io::EventLoop& loop);

  // Both functions read files, and prepare() throws Error. Another thread may call them, but not during
  // apply(). `in_force` comes from verifier::Trust::settings_for_reload().
  Change prepare(const ConfigFlags& flags, const verifier::TrustSettings& in_force) const;
  PartialChange prepare_partly(const ConfigFlags& flags, const verifier::TrustSettings& in_force) const;

  // apply() first finishes the frames in flight, so no frame is checked under a mix of old and new settings.
  void apply(Change change);
  void apply(PartialChange change);

  StateKeeper& state() { return state_; }
  /// Counts the configurations that have been applied.
  uint64_t changes() const { return changes_; }
  const Config& config() const { return config_; }
  const verifier::Trust& trust() const { return verifier_.trust(); }
  pipeline::Pipeline& pipeline() { return verifier_.pipeline(); }
  io::Inputs& inputs() { return inputs_; }
  io::Forwarder& forwarder() { return forwarder_; }
  /// Null if the daemon does not sign.
  Signing* signing() { return signing_ ? &*signing_ : nullptr; }
  Journal& journal() { return journal_; }

 private:
  verifier::Settings settings() const { return verifier_settings(config_, clock_, true); }

  /// Notes in the journal which anchors and lists are new.
  void adopt(verifier::LoadedTrust trust);

  Config config_;
  uint64_t changes_ = 0;
  JudgingClock clock_;
  io::Forwarder forwarder_;
  verifier::Verifier verifier_;
  StateKeeper state_;
  Journal journal_;
  io::EventLoop::Watch answers_;  // Only wakes the loop, which collects results on every turn.
  std::optional<Signing> signing_;
  io::Inputs inputs_;
};

io::log::Level log_level(const Config& config);

}  // namespace v2xauth::app
