#include "app/assembly.hpp"
#include "base/error.hpp"
#include "io/frame_file.hpp"
#include "io/protobuf_forms.hpp"
#include "io/statistics_text.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"

namespace v2xauth::cli {
namespace {

class PrintingSink final : public pipeline::Sink {
 public:
  explicit PrintingSink(RecordPrinter& printer) : printer_(printer) {}
  void consume(const schemes::Record& record, SteadyTime /*deadline*/) override { printer_.add(record); }

 private:
  RecordPrinter& printer_;
};

JudgingClock choose_clock(const app::Config& config, const io::FrameFile& file) {
  using Kind = JudgingClock::Kind;
  const JudgingClock clock =
      config.clock.value_or(JudgingClock{file.has_times() ? Kind::capture : Kind::message});
  if (clock.kind == Kind::capture && !file.has_times()) {
    throw Error(file.name() +
                " is hex text, which has no capture times; give --clock message, now or a time");
  }
  return clock;
}

/// Returns why the file ended early, if it did. The frames before that point still count.
std::optional<std::string> feed(io::FrameFile& file, pipeline::Pipeline& pipeline) {
  const pipeline::SourceId source = pipeline.add_source(file.name());
  while (true) {
    std::optional<pipeline::Frame> frame;
    try {
      frame = file.next();
    } catch (const Error& error) {
      return error.what();
    }
    if (!frame) return std::nullopt;
    frame->source = source;
    pipeline.wait_for_room();
    pipeline.receive(*frame);
  }
}

}  // namespace

int verify(const VerifyOptions& options) {
  const app::Config config = app::load_config(options.config);
  RecordPrinter printer(options.format);
  PrintingSink sink(printer);
  std::unique_ptr<pipeline::Pipeline> pipeline;
  const auto catch_up = [&] {
    if (pipeline) pipeline->drain();
    printer.flush();
  };
  const auto file = io::open_frame_file(options.file, catch_up);
  pipeline = app::assemble_pipeline(config, choose_clock(config, *file), app::Mode::file);
  if (!options.summary) pipeline->add_sink(sink);

  const std::optional<std::string> broken_off = feed(*file, *pipeline);
  catch_up();
  const pipeline::Statistics statistics = pipeline->statistics();
  if (options.summary) {
    print(io::statistics_json(io::to_protobuf(statistics)));
  } else if (!options.format.json) {
    print(io::outcome_tally(io::to_protobuf(statistics).total()) + '\n');
  }
  if (broken_off) throw Error(*broken_off);
  const pipeline::Counters& total = statistics.total;
  return total[Outcome::verified] + total[Outcome::ignored] == total.received ? 0 : 1;
}

}  // namespace v2xauth::cli
