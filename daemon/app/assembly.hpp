#pragma once

#include "app/config.hpp"
#include "pipeline/pipeline.hpp"
#include "trust/certificate_store.hpp"

namespace v2xauth::app {

/// Reads the trust directory, and logs what is of no use in it.
trust::CertificateStore load_trust(const Config& config);

enum class Mode : uint8_t {
  /// Frames expire, and a refused one costs no check of its signature.
  live,
  /// There is no deadline, and every signature is checked whose key is known.
  file,
};

std::unique_ptr<pipeline::Pipeline> assemble_pipeline(const Config& config, JudgingClock clock, Mode mode);

}  // namespace v2xauth::app
