#include "app/assembly.hpp"

#include <fmt/format.h>

#include "app/backends.hpp"
#include "io/log.hpp"
#include "schemes/dot2.hpp"
#include "trust/trust_directory.hpp"

namespace v2xauth::app {
namespace {

/// A file can wait, so only enough of it is read to keep the workers busy. More would leave the cache.
size_t read_ahead(const std::vector<pipeline::WorkerPlan>& workers) {
  size_t frames = 256;
  for (const pipeline::WorkerPlan& worker : workers) frames += 4 * worker.backend->best_batch();
  return frames;
}

}  // namespace

trust::CertificateStore load_trust(const Config& config) {
  trust::CertificateStore store;
  if (config.trust_directory.empty()) {
    io::log::warning("there is no trust directory, so nothing can be verified; give --trust DIR");
    return store;
  }
  for (const std::string& warning : trust::load_trust_directory(config.trust_directory, store)) {
    io::log::warning(warning);
  }
  if (store.anchor_count() == 0) {
    io::log::warning(fmt::format("{} holds no self-signed certificate, so nothing can be verified",
                                 config.trust_directory.string()));
  }
  return store;
}

std::unique_ptr<pipeline::Pipeline> assemble_pipeline(const Config& config, JudgingClock clock, Mode mode) {
  std::vector<std::unique_ptr<schemes::Scheme>> schemes;
  schemes.push_back(schemes::make_dot2_scheme(load_trust(config), config.freshness, clock));

  std::vector<pipeline::WorkerPlan> workers = plan_workers(config, mode == Mode::live);
  pipeline::PipelineSettings settings{.capacity = mode == Mode::live
                                                      ? config.queue_frames
                                                      : std::min(config.queue_frames, read_ahead(workers)),
                                      .duplicate_entries = config.duplicate_entries,
                                      .check_refused = mode == Mode::file};
  if (clock.admits_recordings()) settings.clock_label = clock.name();
  if (mode == Mode::live) settings.workers.expiry = config.expiry;
  settings.workers.on_backend_failure = [](std::string_view backend, std::string_view reason) {
    io::log::error(fmt::format("the {} back end is set aside: {}", backend, reason));
  };
  return std::make_unique<pipeline::Pipeline>(settings, std::move(schemes), std::move(workers));
}

}  // namespace v2xauth::app
