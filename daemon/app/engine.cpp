#include "app/engine.hpp"

#include <fmt/format.h>

#include "base/memory/heap.hpp"

namespace v2xauth::app {
namespace {

/// "Now" is when the kernel received a frame, so a delay in the daemon gives `expired` and never `stale`.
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
      verifier_(settings(),
                std::make_shared<verifier::Trust>(settings(), std::move(setup.trust), std::move(setup.keys)),
                io::log::write),
      state_(config_, clock_, verifier_.trust(), pipeline()),
      journal_(state_directory_of(config_), config_.journal, loop),
      answers_(loop, pipeline().answer_descriptor(), [](uint32_t) {}),
      inputs_({loop, pipeline(), config_.promiscuous, config_.capture_buffer_mib << 20}) {
  for (const auto& [name, backend] : pipeline().statistics().backends)
    io::log::info(fmt::format("verifying on {}: {}", name, backend.description));
  for (const std::string& description : verifier_.trust().keys().descriptions()) io::log::info(description);
  if (!config_.sign.socket.empty())
    pipeline().add_sink(signing_.emplace(config_, std::move(setup.signers), verifier_.trust(), journal_));
  forwarder_.adopt(io::Forwarder::open(config_.forwards));
  pipeline().add_sink(forwarder_);
  pipeline().add_sink(journal_);
  // Reading the saved state takes much memory for a moment, so the tables claim theirs only afterwards.
  verifier_.touch_memory();
  // A frame in flight takes about 4 KiB, and a cold start under heavy load fills half of the usual queue.
  warm_heap(std::min(pipeline().capacity() * 2048, size_t{32} << 20));
  inputs_.apply(inputs_.prepare(config_.inputs));
}

Engine::Change Engine::prepare(const ConfigFlags& flags, const verifier::TrustSettings& in_force) const {
  const Signers none;
  const Running running{config_, in_force, signing_ ? signing_->signers() : none};
  Change change{.setup = read_setup(flags, &running)};
  const Config& next = change.setup.config;
  require_input(next);
  change.inputs = inputs_.prepare(next.inputs);
  std::ranges::copy(change.inputs.warnings, std::back_inserter(change.setup.warnings));
  change.forwards = io::Forwarder::open(next.forwards);
  return change;
}

Engine::PartialChange Engine::prepare_partly(const ConfigFlags& flags,
                                             const verifier::TrustSettings& in_force) const {
  // prepare() has already reported the same mistakes, so they are ignored here.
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

void Engine::adopt(verifier::LoadedTrust trust) {
  const auto before = verifier_.trust().findings().expiries;
  verifier_.trust().adopt(std::move(trust));
  const auto& after = verifier_.trust().findings().expiries;
  for (const trust::Expiry& expiry : after) {
    if (before.contains(expiry)) continue;
    journal_.note_event(expiry.kind, fmt::format("{} is new, and {} {}", expiry.name,
                                                 expiry.kind == "anchor" ? "ends" : "has its next update by",
                                                 to_iso8601(expiry.time)));
  }
  for (const trust::Expiry& expiry : before) {
    if (expiry.kind == "anchor" && !after.contains(expiry))
      journal_.note_event(expiry.kind, expiry.name + " has gone, or has a successor");
  }
}

void Engine::apply(Change change) {
  Setup& setup = change.setup;
  config_ = std::move(setup.config);
  ++changes_;
  io::log::set_level(log_level(config_));
  verifier_.reconfigure(settings());
  adopt(std::move(setup.trust));
  if (setup.keys.descriptions() != verifier_.trust().keys().descriptions()) {
    for (const std::string& description : setup.keys.descriptions()) io::log::info(description);
  }
  verifier_.trust().keys().adopt(std::move(setup.keys));
  if (signing_) signing_->replace(std::move(setup.signers));
  forwarder_.adopt(std::move(change.forwards));
  inputs_.apply(std::move(change.inputs));
}

void Engine::apply(PartialChange change) {
  verifier_.reconfigure(settings());
  if (change.trust) adopt(std::move(*change.trust));
  if (change.keys) verifier_.trust().keys().narrow_to(*change.keys);
}

}  // namespace v2xauth::app
