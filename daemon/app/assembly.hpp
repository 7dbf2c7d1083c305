#pragma once

#include "app/config/config.hpp"
#include "app/trust_keeper.hpp"
#include "pipeline/pipeline.hpp"

namespace v2xauth::app {

enum class Mode : uint8_t {
  /// Frames expire, and a refused one costs no check of its signature.
  live,
  /// There is no deadline, and every signature is checked whose key is known.
  file,
};

scheme::Policy policy_of(const Config& config, JudgingClock clock);
pipeline::PipelineSettings pipeline_settings(const Config& config, JudgingClock clock, Mode mode);

/// The keeper must outlast the pipeline.
std::unique_ptr<pipeline::Pipeline> assemble_pipeline(const Config& config, TrustKeeper& trust,
                                                      JudgingClock clock, Mode mode);

}  // namespace v2xauth::app
