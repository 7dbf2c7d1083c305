#include <fcntl.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "io/log.hpp"
#include "io/output/statistics_forms.hpp"
#include "io/socket/protobuf_forms.hpp"
#include "tools/cli/common/commands.hpp"
#include "tools/cli/common/new_files.hpp"
#include "tools/cli/common/output.hpp"
#include "tools/cli/common/progress.hpp"
#include "tools/cli/common/stop_signal.hpp"
#include "tools/cli/files/commented_capture.hpp"
#include "tools/cli/files/file_run.hpp"
#include "tools/cli/files/report.hpp"
#include "verifier/verifier.hpp"

namespace v2xauth::cli {
namespace {

/// By default no progress is shown if records go to the same terminal, as they would break up its line.
bool shows_progress(const VerifyOptions& options) {
  return options.progress || (isatty(STDERR_FILENO) != 0 && (options.summary || isatty(STDOUT_FILENO) == 0));
}

void refuse_to_overwrite(const std::string& flag, const std::string& output, const std::string& other,
                         const std::string& role) {
  std::error_code missing;
  if (std::filesystem::equivalent(other == "-" ? "/dev/stdin" : other, output, missing))
    throw Error(flag + " names the file that is being " + role + ": " + output);
}

/// Finds out before a long run that the page cannot be written, and leaves an old one until the end.
FileDescriptor check_report_path(const VerifyOptions& options) {
  refuse_to_overwrite("--report", options.report, options.file, "read");
  if (!options.commented_capture.empty())
    refuse_to_overwrite("--report", options.report, options.commented_capture, "written as a capture");
  refuse_to_replace_key("--report", options.report);
  FileDescriptor page(open(options.report.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644));
  if (!page) throw_errno("cannot write " + options.report);
  return page;
}

/// After a stop signal, output errors are ignored so that the files are still finished.
template <class Print>
void show(const Print& print_it) {
  try {
    print_it();
  } catch (const Error&) {
    if (!StopSignal::is_raised()) throw;
  }
}

std::string command_for_issuers(const app::Config& config, const verifier::Trust& trusted) {
  const std::string flag =
      "--trust " + (config.trust_directory.empty() ? "DIR" : printable(config.trust_directory.string()));
  const std::string update = fmt::format("`v2xauth trust update {}` fetches it.", flag);
  if (trusted.findings().can_be_updated) return update;
  return fmt::format(
      "`v2xauth trust init {}` gets the anchor, with --level for Europe or --from for the US. Then {}", flag,
      update);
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
  constexpr size_t bytes_per_write = 65536;
  std::string lines;
  const auto print_lines = [&] {
    show([&] { print(lines); });
    lines.clear();
  };
  std::optional<verifier::Verifier> verifier;
  std::optional<CommentedCapture> capture;
  const auto catch_up = [&] {
    if (verifier) verifier->pipeline().drain();
    print_lines();
    if (capture) capture->flush();
  };
  const auto file = io::open_frame_file(options.file, {catch_up, StopSignal::is_raised});
  const verifier::Settings settings = settings_for(config, *file);
  const std::shared_ptr<verifier::Trust> trusted = read_trust(settings, io::log::write);
  pipeline::Pipeline& pipeline = verifier.emplace(settings, trusted, io::log::write).pipeline();
  if (!options.commented_capture.empty()) {
    refuse_to_overwrite("--write", options.commented_capture, options.file, "read");
    refuse_to_replace_key("--write", options.commented_capture);
    capture.emplace(options.commented_capture);
  }
  std::optional<ReportCharts> charts;
  FileDescriptor page;  // Kept open, or the reader of a named pipe would see end of file.
  if (!options.report.empty()) {
    page = check_report_path(options);
    charts.emplace();
  }
  RunSummary summary(pipeline.clock_offset_of(file->name()), command_for_issuers(config, *trusted));
  RecordCallback sink([&](const scheme::Record& record) {
    summary.add(record);
    if ((lines += record.encoded).size() >= bytes_per_write) print_lines();
    if (capture) capture->write(record);
    if (charts) charts->add(record);
  });
  pipeline.add_sink(sink);
  if (!options.summary)
    pipeline.set_encoder([&](const scheme::Record& record, std::string& line) {
      append_record(line, record, options.format);
    });

  // Input from a pipe cannot be read again and is usually ended by Ctrl-C, so that signal is caught.
  std::optional<StopSignal> stop;
  if (!file->input().fraction_read()) stop.emplace(true);
  std::optional<Progress> progress;
  if (shows_progress(options)) progress.emplace(*file);
  const std::optional<std::string> broken_off = feed(*file, pipeline, [&](const link::Frame& frame) {
    if (progress) progress->count_frame();
    if (capture) capture->hold(frame);
    return true;
  });
  catch_up();
  progress.reset();

  const pipeline::Statistics statistics = pipeline.statistics();
  show([&] { report(options, io::to_protobuf(statistics), summary); });
  if (charts)
    write_file(options.report,
               as_bytes(report_page({file->name(), statistics, summary, *charts, broken_off})));
  if (broken_off) throw Error(*broken_off);
  const pipeline::Counters& total = statistics.total;
  return total[Outcome::verified] + total[Outcome::ignored] == total.received ? 0 : 1;
}

}  // namespace v2xauth::cli
