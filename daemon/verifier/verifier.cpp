#include "verifier/verifier.hpp"

#include <fmt/format.h>

#include "verifier/backends.hpp"

namespace v2xauth::verifier {
namespace {

/// The most frames in flight. A device needs room for what arrives while it works on its batches.
size_t capacity_for(const Settings& settings, const pipeline::Backends& backends) {
  // At 100,000 frames a second, three quarters of this outlast the time for which a job may wait. So the
  // backlog of a cold start is not shed for want of room.
  constexpr size_t usual_frames = 12288;
  constexpr double most_frames_for_devices = 1 << 18;
  double device_rate = 0;
  size_t busy_frames = 0;
  for (const auto& backend : backends) {
    device_rate += backend->jobs_per_second();
    busy_frames += backend->best_batch() * (backends.size() > 1 ? 1 + backend->batches_in_flight() : 1);
  }
  const double for_devices = std::min(device_rate * in_seconds(settings.expiry) / 2, most_frames_for_devices);
  const size_t frames =
      settings.queue_frames > 0 ? settings.queue_frames : usual_frames + static_cast<size_t>(for_devices);
  // A file is read only as far ahead as keeps the workers busy, since more would spill out of the CPU cache.
  return settings.is_live ? frames : std::min(frames, std::max<size_t>(busy_frames, 64));
}

pipeline::PipelineSettings pipeline_settings(const Settings& settings) {
  pipeline::PipelineSettings result{.duplicate_entries = settings.duplicate_entries,
                                    .duplicate_entries_per_signer = settings.duplicate_entries_per_signer,
                                    .signers = settings.certificates,
                                    .clock_offsets = settings.clock_offsets,
                                    .disabled_schemes = settings.disabled_schemes(),
                                    .senders = settings.senders,
                                    .refuses_unlisted_senders = settings.only_listed_senders,
                                    .splits_datagrams = settings.splits_datagrams,
                                    .keeps_frames = settings.keeps_frames,
                                    .check_refused = !settings.is_live,
                                    .urgent_psids = settings.urgent_psids,
                                    .on_demand = settings.on_demand && settings.is_live};
  for (auto& [address, sender] : result.senders) {
    if (sender.site) sender.site->countries = settings.policy.site.countries;
  }
  if (settings.policy.clock.admits_recordings()) result.clock_label = settings.policy.clock.name();
  if (settings.is_live) result.workers.expiry = settings.expiry;
  // A device that the operator has named gets every job that it can run.
  result.workers.cpu_share = settings.backend == "auto" ? settings.cpu_share : 0;
  result.workers.gpu_share = settings.backend == "auto" ? settings.gpu_share : 1;
  result.workers.owner_verifies = true;
  return result;
}

}  // namespace

Verifier::Verifier(Settings settings, std::shared_ptr<Trust> trust, const Log& log,
                   pipeline::Backends backends)
    : settings_(std::move(settings)), trust_(std::move(trust)) {
  if (backends.empty()) {
    cpu_tables_ = cpu_tables_for(settings_);
    backends = open_backends(settings_, trust_->keys(), cpu_tables_, log);
  }
  pipeline::PipelineSettings of_pipeline = pipeline_settings(settings_);
  of_pipeline.capacity = capacity_for(settings_, backends);
  of_pipeline.on_backend_failure = [log](std::string_view backend, std::string_view reason) {
    log(LogLevel::error, fmt::format("the {} back end is set aside: {}", backend, reason));
  };
  pipeline_ = std::make_unique<pipeline::Pipeline>(
      of_pipeline, make_schemes(settings_, trust_->stores(), trust_->keys()), std::move(backends));
  pipeline_->add_subscriber(trust_->keys());
}

void Verifier::touch_memory() {
  if (cpu_tables_) crypto::touch_memory_of(*cpu_tables_);
}

void Verifier::reconfigure(Settings settings) {
  pipeline_->reconfigure(pipeline_settings(settings));
  settings.policy.startup_freshness = settings_.policy.startup_freshness.value_or(settings_.policy.freshness);
  settings_ = std::move(settings);
}

}  // namespace v2xauth::verifier
