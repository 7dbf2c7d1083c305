#include "verifier/verifier.hpp"

#include <fmt/format.h>

#include "verifier/backends.hpp"

namespace v2xauth::verifier {
namespace {

/// Reads only enough of a file ahead to keep the workers busy, since more would spill out of the CPU cache.
size_t read_ahead(const pipeline::Backends& backends) {
  size_t frames = 64;
  for (const auto& backend : backends) frames += 2 * backend->best_batch();
  return frames;
}

pipeline::PipelineSettings pipeline_settings(const Settings& settings) {
  pipeline::PipelineSettings result{.capacity = settings.queue_frames,
                                    .duplicate_entries = settings.duplicate_entries,
                                    .duplicate_entries_per_signer = settings.duplicate_entries_per_signer,
                                    .signers = settings.certificates,
                                    .clock_offsets = settings.clock_offsets,
                                    .disabled_schemes = settings.disabled_schemes(),
                                    .check_refused = !settings.is_live,
                                    .urgent_psids = settings.urgent_psids,
                                    .on_demand = settings.on_demand && settings.is_live};
  if (settings.policy.clock.admits_recordings()) result.clock_label = settings.policy.clock.name();
  if (settings.is_live) result.workers.expiry = settings.expiry;
  // A device that the operator has named gets every job that it can run.
  result.workers.cpu_share = settings.backend == "auto" ? settings.cpu_share : 0;
  result.workers.gpu_share = settings.backend == "auto" ? settings.gpu_share : 1;
  result.workers.cpu_is_inline = settings.threads == 0;
  return result;
}

}  // namespace

Verifier::Verifier(Settings settings, std::shared_ptr<Trust> trust, const Log& log,
                   pipeline::Backends backends)
    : settings_(std::move(settings)), trust_(std::move(trust)) {
  if (backends.empty()) backends = open_backends(settings_, trust_->keys(), log);
  pipeline::PipelineSettings of_pipeline = pipeline_settings(settings_);
  if (!settings_.is_live) of_pipeline.capacity = std::min(of_pipeline.capacity, read_ahead(backends));
  of_pipeline.revoked_signers = trust_->stores().watch_revocations();
  of_pipeline.on_backend_failure = [log](std::string_view backend, std::string_view reason) {
    log(LogLevel::error, fmt::format("the {} back end is set aside: {}", backend, reason));
  };
  pipeline_ = std::make_unique<pipeline::Pipeline>(
      of_pipeline, make_schemes(settings_, trust_->stores(), trust_->keys()), std::move(backends));
  pipeline_->add_subscriber(trust_->keys());
}

void Verifier::reconfigure(Settings settings) {
  pipeline_->reconfigure(pipeline_settings(settings));
  settings.policy.startup_freshness = settings_.policy.startup_freshness.value_or(settings_.policy.freshness);
  settings_ = std::move(settings);
}

}  // namespace v2xauth::verifier
