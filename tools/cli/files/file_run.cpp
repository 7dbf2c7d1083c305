#include "tools/cli/files/file_run.hpp"

#include "base/error.hpp"

namespace v2xauth::cli {

verifier::Settings settings_for(const app::Config& config, const io::FrameFile& file) {
  using Kind = JudgingClock::Kind;
  const JudgingClock clock =
      config.clock.value_or(JudgingClock{file.has_times() ? Kind::capture : Kind::message});
  if (clock.kind == Kind::capture && !file.has_times()) {
    throw Error(file.name() + " has no capture times; give --clock message, now or a time");
  }
  return verifier_settings(config, clock, false);
}

std::optional<std::string> feed(io::FrameFile& file, pipeline::Pipeline& pipeline,
                                const std::function<bool(const link::Frame&)>& on_frame) {
  const pipeline::SourceId source = pipeline.add_source(file.name());
  for (bool wants_more = true; wants_more;) {
    std::optional<link::Frame> frame;
    try {
      frame = file.next();
    } catch (const Error& error) {
      return error.what();
    }
    if (!frame) break;
    frame->source = source;
    wants_more = on_frame(*frame);
    pipeline.wait_for_room();
    pipeline.receive(*frame);
  }
  return std::nullopt;
}

}  // namespace v2xauth::cli
