#pragma once

#include "app/config.hpp"
#include "pipeline/pipeline.hpp"
#include "trust/certificate_store.hpp"

namespace v2xauth::app {

enum class Mode : uint8_t {
  /// Frames expire, and a refused one costs no check of its signature.
  live,
  /// There is no deadline, and every signature is checked whose key is known.
  file,
};

/// The store must outlast the pipeline.
std::unique_ptr<pipeline::Pipeline> assemble_pipeline(const Config& config, trust::CertificateStore& store,
                                                      JudgingClock clock, Mode mode);

}  // namespace v2xauth::app
