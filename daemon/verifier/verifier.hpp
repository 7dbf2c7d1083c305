#pragma once

#include "base/error.hpp"
#include "crypto/cpu_backend.hpp"
#include "pipeline/pipeline.hpp"
#include "verifier/settings.hpp"
#include "verifier/trust.hpp"

namespace v2xauth::verifier {

/// The schemes, back ends and trust, put together. The daemon, `v2xauth verify` and the C API all verify
/// through this class. It opens no socket and reads no configuration. One thread makes every call.
class Verifier {
 public:
  /// If `backends` is empty, this opens those that the settings name, and throws Error if it cannot.
  Verifier(Settings settings, std::shared_ptr<Trust> trust, const Log& log, pipeline::Backends backends = {});

  /// Frames go in here, and records come out at its sinks.
  pipeline::Pipeline& pipeline() { return *pipeline_; }
  /// The trust may be changed only while no frame is in flight.
  Trust& trust() { return *trust_; }
  const Trust& trust() const { return *trust_; }

  /// Touches the memory of the tables, so that no frame waits for its page faults. Call this before the first
  /// frame, if at all.
  void touch_memory();

  /// Finishes the frames in flight, and then applies the new settings. Back ends and sizes do not change.
  void reconfigure(Settings settings);

 private:
  /// The schemes keep references to the settings and the trust, so both must outlive `pipeline_`.
  Settings settings_;
  std::shared_ptr<Trust> trust_;
  std::shared_ptr<crypto::CpuTables> cpu_tables_;
  std::unique_ptr<pipeline::Pipeline> pipeline_;
};

}  // namespace v2xauth::verifier
