#include "app/assembly.hpp"

#include <fmt/format.h>

#include "app/backends.hpp"
#include "io/log.hpp"
#include "schemes/dot2/scheme.hpp"
#include "schemes/keyed/scheme.hpp"
#include "schemes/send/scheme.hpp"

namespace v2xauth::app {
namespace {

/// A file can wait, so only enough of it is read to keep the workers busy. More would leave the cache.
size_t read_ahead(const pipeline::Backends& backends) {
  size_t frames = 64;
  for (const auto& backend : backends) frames += 2 * backend->best_batch();
  return frames;
}

}  // namespace

scheme::Policy policy_of(const Config& config, JudgingClock clock) {
  return {config.freshness, config.opt_ins, config.site, clock, config.send, config.content};
}

pipeline::PipelineSettings pipeline_settings(const Config& config, JudgingClock clock, Mode mode) {
  pipeline::PipelineSettings settings{.capacity = config.queue_frames,
                                      .duplicate_entries = config.duplicate_entries,
                                      .duplicate_entries_per_signer = config.duplicate_entries_per_signer,
                                      .signers = config.certificates,
                                      .clock_offsets = config.clock_offsets,
                                      .send_switches = config.send_switches,
                                      .check_refused = mode == Mode::file,
                                      .urgent_psids = config.urgent_psids,
                                      .on_demand = config.on_demand && mode == Mode::live};
  if (clock.admits_recordings()) settings.clock_label = clock.name();
  if (mode == Mode::live) settings.workers.expiry = config.expiry;
  // A device that is named does all that it can.
  settings.workers.cpu_share = config.backend == "auto" ? config.cpu_share : 0;
  settings.workers.gpu_share = config.backend == "auto" ? config.gpu_share : 1;
  settings.on_backend_failure = [](std::string_view backend, std::string_view reason) {
    io::log::error(fmt::format("the {} back end is set aside: {}", backend, reason));
  };
  return settings;
}

std::unique_ptr<pipeline::Pipeline> assemble_pipeline(const Config& config, TrustKeeper& trust,
                                                      JudgingClock clock, Mode mode) {
  std::vector<std::unique_ptr<scheme::Scheme>> schemes;
  const scheme::Policy policy = policy_of(config, clock);
  schemes.push_back(send::make_send_scheme(trust.routers(), policy));
  schemes.push_back(keyed::make_compact_scheme(trust.keys(), policy));
  schemes.push_back(dot2::make_dot2_scheme(trust.store(), policy, &trust.keys()));

  pipeline::Backends backends = open_backends(config, mode == Mode::live, trust.keys());
  pipeline::PipelineSettings settings = pipeline_settings(config, clock, mode);
  if (mode == Mode::file) settings.capacity = std::min(settings.capacity, read_ahead(backends));
  return std::make_unique<pipeline::Pipeline>(settings, std::move(schemes), std::move(backends));
}

}  // namespace v2xauth::app
