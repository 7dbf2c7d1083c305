#include "app/daemon.hpp"

#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <csignal>

#include "app/config/config_file.hpp"
#include "app/monitor.hpp"
#include "app/reload/reloader.hpp"
#include "io/netlink/neighbour_installer.hpp"
#include "io/output/metrics_server.hpp"
#include "io/output/refusal_log.hpp"
#include "io/output/statistics_forms.hpp"
#include "io/socket/socket_server.hpp"

namespace v2xauth::app {
namespace {

using namespace std::chrono_literals;
namespace log = io::log;

/// Blocks the signals and returns a signalfd for them. Threads that start later inherit the mask.
FileDescriptor catch_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  // A write beyond the file size limit then fails as it would on a full disk.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  FileDescriptor descriptor(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC));
  if (!descriptor) throw_errno("cannot catch signals");
  return descriptor;
}

/// Runs a task at a fixed interval, but wakes the daemon for it only while it `is_needed`. Missed runs are
/// not made up.
class PeriodicTask {
 public:
  PeriodicTask(Microseconds period, std::function<bool()> is_needed, std::function<void()> task)
      : period_(period),
        due_(steady_now() + period),
        is_needed_(std::move(is_needed)),
        task_(std::move(task)) {}

  /// Runs the task if it is due, and returns when it is next due.
  SteadyTime review(SteadyTime now) {
    if (now >= due_) {
      task_();
      due_ = (now < due_ + period_ ? due_ : now) + period_;
    }
    return is_needed_() ? due_ : SteadyTime::max();
  }

 private:
  Microseconds period_;
  SteadyTime due_;
  std::function<bool()> is_needed_;
  std::function<void()> task_;
};

/// How long to leave the inputs alone after a turn that has read `frames`, which came within `interval`.
/// Waking for each frame would cost more than verifying it, and signatures are cheaper in batches.
SteadyTime::duration gathering_time(uint64_t frames, SteadyTime::duration interval, Microseconds expiry) {
  // This many frames fit into the smallest receive buffer that Linux gives by default.
  constexpr int64_t full_burst = 96;
  if (frames == 0) return {};
  return std::min<SteadyTime::duration>(
      {2ms, expiry / 50, interval * full_burst / static_cast<int64_t>(frames)});
}

class Daemon {
 public:
  Daemon(const ConfigFlags& flags, Setup setup)
      : first_trust_stamp_(setup.trust_stamp),
        engine_(std::move(setup), loop_),
        monitor_(engine_),
        reloader_(flags, engine_, first_trust_stamp_, loop_) {
    const Config& config = engine_.config();
    if (config.neighbours.are_installed)
      pipeline_.add_sink(neighbours_.emplace(config.inputs.at("interfaces"), config.neighbours.lifetime));
    serve_metrics(config);
    // The socket opens last, so a client that sees it can count on everything else being open.
    server_.emplace(
        config.socket, loop_, io::ServerSettings{config.max_clients, config.client_queue_kib << 10},
        [this] { return statistics(); }, std::bind_front(&Journal::read, &engine_.journal()));
    pipeline_.add_sink(*server_);
    pipeline_.set_encoder(std::bind_front(&io::SocketServer::encode, &*server_));
    pipeline_.add_sink(refusal_log_);
    engine_.journal().note_event("start", "v2xauthd " V2XAUTH_VERSION " is ready");
    log::info("ready on " + config.socket);
    has_manager_ = sd_notify(0, "READY=1") > 0;
  }

  void serve_until_stopped(int signals) {
    bool stopping = false;
    const io::EventLoop::Watch on_signal(loop_, signals, [&](uint32_t) {
      for (signalfd_siginfo signal{}; read(signals, &signal, sizeof signal) == sizeof signal;) {
        if (signal.ssi_signo == SIGHUP) reloader_.ask();
        stopping = stopping || signal.ssi_signo != SIGHUP;
      }
    });
    std::vector<PeriodicTask> tasks = make_tasks();
    SteadyTime last_turn = steady_now();
    while (!stopping) {
      const SteadyTime now = steady_now();
      SteadyTime until = std::min({reloader_.review(now, has_traffic(now)), monitor_.review(now),
                                   pipeline_.next_review().value_or(SteadyTime::max())});
      until = std::min(until, engine_.journal().review(now));
      if (Signing* const signing = engine_.signing()) until = std::min(until, signing->review(now));
      for (PeriodicTask& task : tasks) until = std::min(until, task.review(now));
      loop_.wait(until);

      const SteadyTime turn = steady_now();
      const uint64_t received_before = pipeline_.total().received;
      loop_.dispatch();
      const uint64_t frames = pipeline_.total().received - received_before;
      if (frames > 0) last_frame_ = turn;
      const auto pause =
          gathering_time(frames, turn - std::exchange(last_turn, turn), engine_.config().expiry);
      pipeline_.settle_until(turn + (engine_.inputs().take_backlog() ? 0s : pause));
      engine_.state().save_changes();
    }
  }

  /// Verifies the frames that the kernel and the pipeline still hold, and waits briefly for slow clients.
  void drain() {
    sd_notify(0, "STOPPING=1");
    reloader_.stop();
    engine_.inputs().close();
    pipeline_.drain();
    engine_.state().save_changes();
    const SteadyTime give_up = steady_now() + std::min<Microseconds>(engine_.config().expiry, 1s);
    while (server_->has_backlog() && steady_now() < give_up) std::this_thread::sleep_for(1ms);
    const std::string farewell = "stopped after " + io::outcome_tally(statistics().total());
    engine_.journal().note_event("stop", farewell);
    log::info(farewell);
  }

 private:
  bool has_traffic(SteadyTime now) const { return now - last_frame_ < 2s; }

  void serve_metrics(const Config& config) {
    const std::string address = config.metrics.value_or(default_metrics);
    if (address == "off") return;
    try {
      metrics_.emplace(address, loop_, [this] {
        // Every scheme has its series from the start, so that its first frame shows as a rise from zero.
        v1::Statistics all = statistics();
        for (const std::string_view name : verifier::scheme_names())
          (*all.mutable_schemes())[std::string(name)];
        return all;
      });
      log::info("serving metrics on http://" + address + "/metrics");
    } catch (const Error& error) {
      // A second daemon on the machine should not need a flag to start.
      if (config.metrics) throw;
      log::warning(std::string(error.what()) + "; going on without them. Give --metrics ADDRESS:PORT or off");
    }
  }

  std::vector<PeriodicTask> make_tasks() {
    std::vector<PeriodicTask> tasks;
    tasks.emplace_back(
        1s, [this] { return engine_.inputs().need_refresh(); }, [this] { engine_.inputs().refresh(); });
    tasks.emplace_back(
        1s, [this] { return has_traffic(steady_now()) || engine_.state().needs_review(); },
        [this] { engine_.state().review(); });
    // The status sums up the last minute, so it changes for that long after the last frame.
    tasks.emplace_back(
        5s, [this] { return steady_now() - last_frame_ < 70s && has_manager_; },
        [this] { sd_notifyf(0, "STATUS=%s", io::status_line(monitor_.last_minute()).c_str()); });
    // Only this loop pings systemd's watchdog, so the pings stop if the loop or a worker is stuck.
    if (uint64_t patience = 0; sd_watchdog_enabled(0, &patience) > 0) {
      tasks.emplace_back(
          Microseconds(patience / 4), [] { return true; },
          [this] {
            if (pipeline_.workers_respond()) sd_notify(0, "WATCHDOG=1");
          });
    }
    return tasks;
  }

  v1::Statistics statistics() {
    v1::Statistics statistics = monitor_.statistics();
    *statistics.mutable_clients() = server_->clients();
    reloader_.add_counts_to(*statistics.mutable_service());
    add_figures(engine_, statistics);
    return statistics;
  }

  io::EventLoop loop_;
  SteadyTime last_frame_ = steady_now();
  bool has_manager_ = false;
  Bytes32 first_trust_stamp_;
  Engine engine_;
  pipeline::Pipeline& pipeline_ = engine_.pipeline();
  Monitor monitor_;
  Reloader reloader_;
  std::optional<io::MetricsServer> metrics_;
  std::optional<io::SocketServer> server_;
  io::RefusalLog refusal_log_;
  std::optional<io::NeighbourInstaller> neighbours_;
};

}  // namespace

std::vector<std::string> check_daemon_config(const ConfigFlags& flags) {
  Setup setup = read_setup(flags);
  if (io::names_of(setup.config.inputs).empty())
    log::warning("no input is set, so the daemon will need one as a flag");
  const WallTime now = wall_now();
  setup.signers.refuse_revoked(setup.trust, now, setup.warnings);
  for (const std::string& warning : setup.warnings) log::warning(warning);

  // The daemon itself would start in spite of these, since it can still verify.
  std::vector<std::string> mistakes, remarks;
  for (const auto& [name, members] : setup.signers.stations) {
    for (const auto& member : members) {
      try {
        if (!member->signer->certificate().empty()) member->signer->prepare_more();
      } catch (const Error& error) {
        mistakes.emplace_back(error.what());
      }
    }
  }
  for (const SigningEnd& end : setup.signers.ends(now)) {
    if (end.time > now && end.is_near(now)) {
      log::warning(end.text(now));
    } else {
      (end.time > now ? remarks : mistakes).push_back(end.text(now));
    }
  }
  if (!mistakes.empty()) throw ConfigErrors(std::move(mistakes));
  return remarks;
}

void run_daemon(const ConfigFlags& flags) {
  const FileDescriptor signals = catch_signals();
  log::start_for_daemon(log::Level::warning);
  Setup setup = read_setup(flags);
  require_input(setup.config);
  io::ListeningSocket::make_way_for(setup.config.socket);
  log::set_level(log_level(setup.config));
  for (const std::string& warning : setup.warnings) log::warning(warning);
  // A vehicle's certificate can have a region even if no authority's certificate does.
  if (!setup.trust.has_regions && setup.config.policy.site == link::Site()) log::info(unknown_site);
  Daemon daemon(flags, std::move(setup));
  daemon.serve_until_stopped(signals.get());
  daemon.drain();
}

}  // namespace v2xauth::app
