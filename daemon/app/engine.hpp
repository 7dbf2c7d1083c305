#pragma once

#include "app/reload/setup.hpp"
#include "app/state/state_keeper.hpp"
#include "io/input/inputs.hpp"
#include "io/output/forwarder.hpp"
#include "verifier/verifier.hpp"

namespace v2xauth::app {

/// The pipeline, with all around it that a reload can change.
class Engine {
 public:
  /// A setup whose sockets are open, so that putting it in force cannot fail.
  struct Change {
    Setup setup;
    io::InputPlan inputs;
    std::vector<io::Forwarder::Target> forwards;
  };

  /// What can be put in force though the configuration or a key file has a mistake, since it may take trust
  /// away.
  struct PartialChange {
    /// Absent if the trust directory cannot be read.
    std::optional<verifier::LoadedTrust> trust;
    /// The keys that may stay. Absent if the configuration cannot be read.
    std::optional<std::vector<keyed::KeySetting>> keys;
  };

  /// Throws Error.
  Engine(Setup setup, io::EventLoop& loop);

  // These two read files, and the first throws Error. Another thread may call them, though not during
  // apply(). `in_force` is from verifier::Trust::settings_for_reload().
  Change prepare(const ConfigFlags& flags, const verifier::TrustSettings& in_force) const;
  PartialChange prepare_partly(const ConfigFlags& flags, const verifier::TrustSettings& in_force) const;

  // Each first settles what is in flight, so a frame is judged wholly by the old or wholly by the new.
  void apply(Change change);
  void apply(PartialChange change);

  StateKeeper& state() { return state_; }
  const Config& config() const { return config_; }
  const verifier::Trust& trust() const { return verifier_.trust(); }
  pipeline::Pipeline& pipeline() { return verifier_.pipeline(); }
  io::Inputs& inputs() { return inputs_; }
  const io::Forwarder& forwarder() const { return forwarder_; }

 private:
  verifier::Settings settings() const { return verifier_settings(config_, clock_, true); }

  Config config_;
  JudgingClock clock_;
  io::Forwarder forwarder_;
  verifier::Verifier verifier_;
  StateKeeper state_;
  io::EventLoop::Watch answers_;  // It only wakes the loop, which settles on every turn.
  /// Those that the next reload may keep.
  Signers lasting_signers_;
  std::optional<SigningService> signing_;
  io::Inputs inputs_;
};

io::log::Level log_level(const Config& config);

}  // namespace v2xauth::app
