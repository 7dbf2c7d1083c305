#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <climits>

#include "base/error.hpp"
#include "io/log.hpp"
#include "io/socket/daemon_client.hpp"
#include "io/socket/protobuf_forms.hpp"
#include "tools/cli/clients/subscription.hpp"
#include "tools/cli/common/commands.hpp"
#include "tools/cli/common/output.hpp"
#include "tools/cli/common/stop_signal.hpp"

namespace v2xauth::cli {
namespace {

/// Prints only the records whose deadline has not passed. A record can expire in the socket while this
/// process is stopped, or in this buffer while the reader of the output is.
class TimelyPrinter {
 public:
  explicit TimelyPrinter(scheme::RecordFormat format) : format_(format) {}

  uint64_t printed_or_waiting() const { return printed_ + waiting_.size(); }
  uint64_t late() const { return late_; }

  void add(const scheme::Record& record) {
    line_.clear();
    scheme::append_record(line_, record, format_);
    // A pipe that has any room accepts PIPE_BUF bytes without blocking.
    if (lines_.size() + line_.size() > PIPE_BUF) flush();
    waiting_.push_back({line_.size(), record.deadline.value_or(WallTime::max())});
    lines_ += line_;
  }

  void flush() {
    if (waiting_.empty()) return;
    pollfd output{.fd = STDOUT_FILENO, .events = POLLOUT, .revents = 0};
    poll(&output, 1, -1);
    const WallTime now = wall_now();
    size_t start = 0;
    for (const auto& [length, deadline] : waiting_) {
      const bool is_late = now > deadline;
      is_late ? void(lines_.erase(start, length)) : void(start += length);
      ++(is_late ? late_ : printed_);
    }
    waiting_.clear();
    print(lines_);
    lines_.clear();
  }

 private:
  struct Line {
    size_t length;
    WallTime deadline;
  };

  scheme::RecordFormat format_;
  std::string line_;
  std::string lines_;
  std::vector<Line> waiting_;
  uint64_t printed_ = 0;
  uint64_t late_ = 0;
};

void warn_of_unknown_names(const std::vector<std::string>& senders, const v1::Statistics& statistics) {
  for (const std::string& name : senders) {
    if (!IpAddress::parse(name) && std::ranges::count(statistics.senders(), name, &v1::Sender::name) == 0 &&
        !statistics.sources().contains(name))
      io::log::warning(fmt::format("the daemon has no sender or interface called \"{}\"", name));
  }
}

}  // namespace

int listen(const ListenOptions& options) {
  using namespace std::chrono_literals;
  v1::Subscribe subscription = subscription_for(options.filter, options.format.with_signed_bytes);
  for (const std::string& label : options.labels)
    subscription.add_labels(io::to_protobuf(outcome_with(&OutcomeFacts::name, label).value()));
  subscription.set_refusals(options.refusals);
  io::DaemonClient daemon(options.socket, io::DaemonClient::start_up_patience);
  if (!options.filter.senders.empty()) warn_of_unknown_names(options.filter.senders, daemon.statistics());
  daemon.subscribe(subscription);

  const StopSignal stop;
  TimelyPrinter printer(options.format);
  uint64_t missed_in_daemon = 0;
  uint64_t missed_reported = 0;
  SteadyTime next_report;
  const auto catch_up = [&](bool ending) {
    printer.flush();
    const uint64_t missed = missed_in_daemon + printer.late();
    if (missed == missed_reported || (!ending && steady_now() < next_report)) return;
    io::log::warning(fmt::format("missed {} messages so far, by reading too slowly", missed));
    missed_reported = missed;
    next_report = steady_now() + 1s;
  };

  try {
    while (printer.printed_or_waiting() != options.count && !stop) {
      const v1::Reply* reply = daemon.receive(0ms);
      if (reply == nullptr) {
        catch_up(false);
        reply = daemon.receive(500ms);
      }
      if (reply == nullptr) continue;
      missed_in_daemon = reply->missed();
      io::for_each_record(*reply, [&](const v1::Record& record) {
        if (printer.printed_or_waiting() == options.count) return;
        scheme::NeighborFacts neighbor;
        printer.add(io::from_protobuf(record, neighbor));
        if (printer.printed_or_waiting() == options.count) printer.flush();
      });
    }
  } catch (const Error&) {
    catch_up(true);
    throw;
  }
  catch_up(true);
  return 0;
}

}  // namespace v2xauth::cli
