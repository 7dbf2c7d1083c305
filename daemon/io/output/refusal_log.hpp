#pragma once

#include "io/log.hpp"
#include "pipeline/pipeline.hpp"

namespace v2xauth::io {

/// Logs a sample of each outcome that an operator may want to act on, without naming a vehicle or position.
class RefusalLog final : public pipeline::Sink {
 public:
  void consume(const scheme::Record& record, SteadyTime deadline) override;

 private:
  std::array<log::RateLimited, outcome_count> by_outcome_;
};

}  // namespace v2xauth::io
