#pragma once

#include "app/config/config.hpp"
#include "io/file/frame_file.hpp"
#include "pipeline/pipeline.hpp"

/// Helpers for the commands that verify a file's frames.
namespace v2xauth::cli {

/// The verifier's settings, with the configured clock or else the clock that suits the file.
verifier::Settings settings_for(const app::Config& config, const io::FrameFile& file);

/// Returns why the file ended early, if it did. The frames before that point still count. `on_frame` sees
/// each frame before the pipeline does, and returns false to stop after it.
std::optional<std::string> feed(io::FrameFile& file, pipeline::Pipeline& pipeline,
                                const std::function<bool(const link::Frame&)>& on_frame);

/// A sink that calls a function.
class RecordCallback final : public pipeline::Sink {
 public:
  explicit RecordCallback(std::function<void(const scheme::Record&)> call) : call_(std::move(call)) {}
  void consume(const scheme::Record& record, SteadyTime /*deadline*/) override { call_(record); }

 private:
  std::function<void(const scheme::Record&)> call_;
};

}  // namespace v2xauth::cli
