#include <fcntl.h>
#include <fmt/ranges.h>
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
#include "tools/traffic/packet_length.hpp"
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
  for (const std::string& file : options.files) refuse_to_overwrite("--report", options.report, file, "read");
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
  std::string update = fmt::format("`v2xauth trust update {}` fetches it.", flag);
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

/// Says what a file has had in place of V2X.
class IgnoredFrames {
 public:
  void add(const scheme::Record& record) {
    constexpr size_t most_kinds = 256;
    has_others_ =
        has_others_ || record.outcome != Outcome::ignored || record.detail.ends_with(pipeline::switched_off);
    if (has_others_) return;
    constexpr std::string_view usual_start = "not V2X or SEND: ";
    const std::string kind =
        printable(record.detail.substr(record.detail.starts_with(usual_start) ? usual_start.size() : 0));
    if (kinds_.size() < most_kinds || kinds_.contains(kind)) ++kinds_[kind];
  }

  /// Empty if some frame is V2X or SEND.
  std::string complaint(const std::string& file) const {
    constexpr size_t kinds_shown = 6;
    if (has_others_) return {};
    if (kinds_.empty()) return file + " has no frames";
    std::multimap<uint64_t, std::string, std::greater<>> by_count;
    for (const auto& [kind, count] : kinds_) by_count.emplace(count, kind);
    std::vector<std::string> parts;
    for (const auto& [count, kind] : by_count) {
      if (parts.size() < kinds_shown) parts.push_back(fmt::format("{} ({})", kind, counted(count, "frame")));
    }
    return fmt::format("{} has no V2X or SEND frame to judge. It has: {}{}", file, fmt::join(parts, "; "),
                       kinds_.size() > kinds_shown ? "; and more" : "");
  }

 private:
  bool has_others_ = false;
  std::map<std::string, uint64_t> kinds_;
};

/// Verifies the files as one stream, so that a certificate in one serves the next.
class VerifyRun final : pipeline::Sink {
 public:
  explicit VerifyRun(const VerifyOptions& options)
      : options_(options), config_(app::load_config(options.config)) {}

  /// A file that cannot be read to its end does not keep the others from being judged.
  void judge(const std::string& path) {
    std::unique_ptr<io::FrameFile> file;
    try {
      file = io::open_frame_file(path, packet_length,
                                 {.before_waiting = [this] { catch_up(); },
                                  .is_stopped = StopSignal::is_raised,
                                  .field = options_.field});
      verifier_ ? verifier_->reconfigure(settings_for(config_, *file)) : start(*file);
    } catch (const Error& error) {
      if (file && !verifier_) throw;
      problems_.emplace_back(error.what());
      return;
    }
    names_.push_back(file->name());
    if (options_.files.size() > 1 && !options_.summary && !options_.format.json)
      lines_ += printable(file->name()) + ":\n";

    // Input from a pipe cannot be read again and is usually ended by Ctrl-C, so that signal is caught.
    if (!file->input().fraction_read() && !stop_) stop_.emplace(true);
    std::optional<Progress> progress;
    if (shows_progress(options_)) progress.emplace(*file);
    ignored_ = {};
    const std::optional<std::string> broken_off =
        feed(*file, verifier_->pipeline(), [&](const link::Frame& frame) {
          if (progress) progress->count_frame();
          if (capture_) capture_->hold(frame);
          return true;
        });
    catch_up();

    if (!broken_off_) broken_off_ = broken_off;
    if (const uint64_t incomplete = verifier_->pipeline().end_file()) {
      io::log::warning(fmt::format("{}: {} of V2X could not be judged, for want of a fragment", file->name(),
                                   counted(incomplete, "datagram")));
      has_unjudged_ = true;
    }
    if (const std::string problem = broken_off.value_or(ignored_.complaint(file->name())); !problem.empty())
      problems_.push_back(problem);
  }

  int conclude() {
    bool all_pass = !has_unjudged_;
    if (verifier_) {
      const pipeline::Statistics statistics = verifier_->pipeline().statistics();
      RunSummary& summary = summary_.value();
      summary.set_senders(verifier_->pipeline().senders().all());
      v1::Statistics shown = io::to_protobuf(statistics);
      for (const pipeline::Sender* sender : summary.senders())
        *shown.add_senders() = io::to_protobuf(*sender, diagnose(*sender, sender->counters.outcomes));
      show([&] { report(options_, shown, summary); });
      if (charts_)
        write_file(options_.report, as_bytes(report_page({fmt::to_string(fmt::join(names_, ", ")), statistics,
                                                          summary, *charts_, broken_off_})));
      const pipeline::Counters& total = statistics.total;
      all_pass = all_pass && total[Outcome::verified] + total[Outcome::ignored] == total.received;
    }
    if (problems_.empty()) return all_pass ? 0 : 1;
    std::for_each(problems_.begin(), problems_.end() - 1, io::log::error);
    throw Error(problems_.back());
  }

 private:
  void start(const io::FrameFile& first) {
    const verifier::Settings settings = settings_for(config_, first);
    const std::shared_ptr<verifier::Trust> trusted = read_trust(settings, io::log::write);
    if (!options_.commented_capture.empty()) {
      for (const std::string& file : options_.files)
        refuse_to_overwrite("--write", options_.commented_capture, file, "read");
      refuse_to_replace_key("--write", options_.commented_capture);
      capture_.emplace(options_.commented_capture);
    }
    if (!options_.report.empty()) {
      page_ = check_report_path(options_);
      charts_.emplace();
    }
    pipeline::Pipeline& pipeline = verifier_.emplace(settings, trusted, io::log::write).pipeline();
    summary_.emplace(pipeline.clock_offset_of(first.name()), command_for_issuers(config_, *trusted));
    pipeline.add_sink(*this);
    if (!options_.summary)
      pipeline.set_encoder([this](const scheme::Record& record, std::string& line) {
        append_record(line, record, options_.format);
      });
  }

  void consume(const scheme::Record& record, SteadyTime /*deadline*/) override {
    constexpr size_t bytes_per_write = 65536;
    summary_.value().add(record);
    ignored_.add(record);
    if ((lines_ += record.encoded).size() >= bytes_per_write) print_lines();
    if (capture_) capture_->add(record);
    if (charts_) charts_->add(record);
  }

  void print_lines() {
    show([&] { print(lines_); });
    lines_.clear();
  }

  void catch_up() {
    if (verifier_) verifier_->pipeline().drain();
    print_lines();
    if (capture_) capture_->flush();
  }

  const VerifyOptions& options_;
  app::Config config_;
  std::optional<verifier::Verifier> verifier_;
  std::optional<StopSignal> stop_;
  std::string lines_;
  std::optional<RunSummary> summary_;
  std::optional<CommentedCapture> capture_;
  std::optional<ReportCharts> charts_;
  /// Kept open, or the reader of a named pipe would see end of file.
  FileDescriptor page_;
  IgnoredFrames ignored_;
  std::vector<std::string> names_;
  std::vector<std::string> problems_;
  std::optional<std::string> broken_off_;
  bool has_unjudged_ = false;
};

}  // namespace

int verify(const VerifyOptions& options) {
  if (options.signature) return verify_detached(options);
  VerifyRun run(options);
  for (const std::string& path : options.files) {
    if (!StopSignal::is_raised()) run.judge(path);
  }
  return run.conclude();
}

}  // namespace v2xauth::cli
