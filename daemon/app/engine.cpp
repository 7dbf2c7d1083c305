#include "app/engine.hpp"

#include <fmt/format.h>

#include "app/assembly.hpp"

namespace v2xauth::app {
namespace {

/// "Now" is when the kernel received a frame, so that waiting makes a message expired and never stale.
JudgingClock live_clock(const Config& config) {
  if (!config.clock || !config.clock->admits_recordings()) return {JudgingClock::Kind::capture};
  io::log::warning(fmt::format("--clock {} lets replayed recordings pass for fresh; do not use it on a road",
                               config.clock->name()));
  return *config.clock;
}

}  // namespace

io::log::Level log_level(const Config& config) {
  if (config.log_level == "info") return io::log::Level::info;
  return config.log_level == "warning" ? io::log::Level::warning : io::log::Level::error;
}

Engine::Engine(Setup setup, io::EventLoop& loop)
    : config_(std::move(setup.config)),
      clock_(live_clock(config_)),
      trust_(config_, true, std::move(setup.trust), std::move(setup.keys)),
      pipeline_(assemble_pipeline(config_, trust_, clock_, Mode::live)),
      state_(config_, clock_, trust_, *pipeline_),
      answers_(loop, pipeline_->answer_descriptor(), [](uint32_t) {}),
      lasting_signers_{.rapid = setup.signers.rapid},
      inputs_({config_.promiscuous, config_.capture_buffer_mib << 20}, loop, *pipeline_) {
  for (const auto& [name, backend] : pipeline_->statistics().backends)
    io::log::info(fmt::format("verifying on {}: {}", name, backend.description));
  for (const std::string& description : trust_.keys().descriptions()) io::log::info(description);
  trust_.report_key_updates();
  if (!config_.sign.socket.empty()) signing_.emplace(config_, std::move(setup.signers));
  forwarder_.adopt(io::Forwarder::open(config_.forwards));
  pipeline_->add_sink(forwarder_);
  inputs_.apply(inputs_.prepare(config_.interfaces, config_.udp));
}

Engine::Change Engine::prepare(const ConfigFlags& flags, const verifier::TrustSettings& in_force) const {
  const Running running{config_, in_force, lasting_signers_};
  Change change{.setup = read_setup(flags, &running)};
  const Config& next = change.setup.config;
  require_input(next);
  change.inputs = inputs_.prepare(next.interfaces, next.udp);
  std::ranges::copy(change.inputs.warnings, std::back_inserter(change.setup.warnings));
  change.forwards = io::Forwarder::open(next.forwards);
  return change;
}

Engine::PartialChange Engine::prepare_partly(const ConfigFlags& flags,
                                             const verifier::TrustSettings& in_force) const {
  // prepare() has met the same mistakes, and reported them.
  PartialChange change;
  try {
    change.keys = load_config(flags).keys;
  } catch (const Error&) {
    change.keys.reset();
  }
  try {
    change.trust = load_trust(config_, in_force);
  } catch (const Error&) {
    change.trust.reset();
  }
  return change;
}

void Engine::apply(Change change) {
  Setup& setup = change.setup;
  config_ = std::move(setup.config);
  io::log::set_level(log_level(config_));
  pipeline_->reconfigure(pipeline_settings(config_, clock_, Mode::live), policy_of(config_, clock_));
  trust_.adopt(std::move(setup.trust));
  if (setup.keys.descriptions() != trust_.keys().descriptions()) {
    for (const std::string& description : setup.keys.descriptions()) io::log::info(description);
  }
  trust_.keys().adopt(std::move(setup.keys));
  lasting_signers_.rapid = setup.signers.rapid;
  if (signing_) signing_->replace(std::move(setup.signers));
  forwarder_.adopt(std::move(change.forwards));
  inputs_.apply(std::move(change.inputs));
}

void Engine::apply(PartialChange change) {
  pipeline_->reconfigure(pipeline_settings(config_, clock_, Mode::live), policy_of(config_, clock_));
  if (change.trust) trust_.adopt(std::move(*change.trust));
  if (change.keys) trust_.keys().narrow_to(*change.keys);
}

}  // namespace v2xauth::app
