#include <unistd.h>

#include <nlohmann/json.hpp>

#include "app/assembly.hpp"
#include "app/trust_keeper.hpp"
#include "base/error.hpp"
#include "io/protobuf_forms.hpp"
#include "io/statistics_text.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/commented_capture.hpp"
#include "tools/cli/detached.hpp"
#include "tools/cli/file_run.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/progress.hpp"
#include "tools/cli/run_summary.hpp"

namespace v2xauth::cli {
namespace {

/// Records on the same terminal would break up the line.
bool shows_progress(const VerifyOptions& options) {
  return options.progress || (isatty(STDERR_FILENO) != 0 && (options.summary || isatty(STDOUT_FILENO) == 0));
}

void refuse_to_overwrite_input(const VerifyOptions& options) {
  std::error_code missing;
  if (std::filesystem::equivalent(options.file == "-" ? "/dev/stdin" : options.file,
                                  options.commented_capture, missing)) {
    throw Error("--write names the file that is being read: " + options.commented_capture);
  }
}

void report(const VerifyOptions& options, const v1::Statistics& statistics, const RunSummary& summary) {
  if (options.summary) {
    auto json = nlohmann::ordered_json::parse(io::statistics_json(statistics));
    summary.add_to(json);
    print(json.dump() + '\n');
    return;
  }
  const std::string text = io::outcome_tally(statistics.total()) + '\n' + summary.text();
  if (options.format.json) {
    std::fputs(text.c_str(), stderr);
  } else {
    print(text);
  }
}

}  // namespace

int verify(const VerifyOptions& options) {
  if (options.signature) return verify_detached(options);
  const app::Config config = app::load_config(options.config);
  RecordPrinter printer(options.format);
  std::optional<app::TrustKeeper> trust;
  std::unique_ptr<pipeline::Pipeline> pipeline;
  const auto catch_up = [&] {
    if (pipeline) pipeline->drain();
    printer.flush();
  };
  const auto file = io::open_frame_file(options.file, catch_up);
  const JudgingClock clock = choose_clock(config, *file);
  pipeline = app::assemble_pipeline(config, trust.emplace(config, false), clock, app::Mode::file);

  std::optional<CommentedCapture> capture;
  if (!options.commented_capture.empty()) {
    refuse_to_overwrite_input(options);
    capture.emplace(options.commented_capture);
  }
  RunSummary summary(pipeline->clock_offset_of(file->name()));
  RecordCallback sink([&](const schemes::Record& record) {
    summary.add(record);
    if (!options.summary) printer.add(record);
    if (capture) capture->write(record);
  });
  pipeline->add_sink(sink);

  std::optional<Progress> progress;
  if (shows_progress(options)) progress.emplace(*file);
  const std::optional<std::string> broken_off = feed(*file, *pipeline, [&](const pipeline::Frame& frame) {
    if (progress) progress->count_frame();
    if (capture) capture->hold(frame);
    return true;
  });
  catch_up();
  progress.reset();
  if (capture) capture->finish();

  const pipeline::Statistics statistics = pipeline->statistics();
  report(options, io::to_protobuf(statistics), summary);
  if (broken_off) throw Error(*broken_off);
  const pipeline::Counters& total = statistics.total;
  return total[Outcome::verified] + total[Outcome::ignored] == total.received ? 0 : 1;
}

}  // namespace v2xauth::cli
