#include "app/reload/reloader.hpp"

#include <fmt/format.h>

#include "app/config/config_file.hpp"
#include "base/text.hpp"
#include "io/addresses.hpp"

namespace v2xauth::app {
namespace {

constexpr size_t most_controllers = 64;

/// Copies lines until they fill a third of the largest reply. The log has all of them.
void list_in_reply(const std::vector<std::string>& lines,
                   google::protobuf::RepeatedPtrField<std::string>& to) {
  size_t bytes = 0;
  for (const std::string& line : lines) {
    std::string text = printable(line);
    bytes += text.size() + sizeof(uint32_t);
    if (bytes > limits::reply_bytes / 3) return to.Add("the daemon's log has more");
    to.Add(std::move(text));
  }
}

}  // namespace

Reloader::Reloader(ConfigFlags flags, Engine& engine, const Bytes32& trust_stamp, io::EventLoop& loop)
    : flags_(std::move(flags)),
      engine_(engine),
      watch_(loop,
             [this] {
               if (!task_.is_running()) start();
             }),
      task_(loop, [this](std::future<Attempt> result) { finish(std::move(result)); }) {
  watch_from(trust_stamp);
  listen(loop);
}

void Reloader::listen(io::EventLoop& loop) {
  const Config& config = engine_.config();
  std::string path = config.control.socket;
  try {
    if (path.empty()) io::unix_address(path = control_socket_beside(config.socket));
  } catch (const Error& error) {
    return io::log::warning(
        fmt::format("there is no control socket, since {}; give --control PATH", error.what()));
  }
  control_.emplace(
      path, loop,
      io::ServerSettings{most_controllers, 0, io::access_for_group(config.control.group),
                         "all that the control socket takes"},
      [this](io::ClientConnection& client, const v1::Request& request) { answer(client, request); });
}

void Reloader::answer(io::ClientConnection& client, const v1::Request& request) {
  if (!request.has_reload()) return client.refuse("this socket only takes reloads");
  if (is_stopped_) return client.refuse("it is stopping");
  if (waiting_.size() >= most_controllers) return client.refuse("too many reloads are waiting");
  waiting_.push_back(client.reference());
  ask();
}

void Reloader::ask() {
  is_asked_again_ = task_.is_running();
  if (!is_asked_again_) start();
}

void Reloader::start() {
  if (is_stopped_) return;
  being_served_ = std::exchange(waiting_, {});
  task_.start([this, in_force = engine_.trust().settings_for_reload()] { return attempt(in_force); });
}

Reloader::Attempt Reloader::attempt(const verifier::TrustSettings& in_force) const {
  Attempt result{.trust_stamp = stamp_of(watched_directories(engine_.config()))};
  try {
    result.change = engine_.prepare(flags_, in_force);
    return result;
  } catch (const ConfigErrors& errors) {
    result.problems = errors.mistakes();
  } catch (const std::exception& error) {
    result.problems = {error.what()};
  }
  result.partial_change = engine_.prepare_partly(flags_, in_force);
  return result;
}

void Reloader::finish(std::future<Attempt> result) {
  if (is_stopped_) return;
  Attempt attempt;
  try {
    attempt = result.get();
  } catch (const std::exception& error) {
    attempt.problems = {error.what()};
  }
  v1::Reply reply;
  *reply.mutable_reloaded() = conclude(std::move(attempt));
  for (const Asker& asker : std::exchange(being_served_, {})) {
    if (const auto client = asker.lock()) (*client)->send_reply(reply);
  }
  if (is_asked_again_) ask();
}

v1::Reloaded Reloader::conclude(Attempt attempt) {
  v1::Reloaded verdict;
  std::vector<std::string> warnings;
  if (attempt.change) {
    warnings = std::move(attempt.change->setup.warnings);
    attempt.problems = std::move(attempt.change->setup.trust.problems);
    attempt.trust_stamp = attempt.change->setup.trust_stamp;
    engine_.apply(std::move(*attempt.change));
    verdict.set_applied(attempt.problems.empty());
    verdict.set_summary((verdict.applied()
                             ? "reloaded configuration, trust and keys: "
                             : "a list is refused, and would stop the next start; all else is reloaded: ") +
                        trust_summary());
  } else if (attempt.partial_change && attempt.partial_change->trust) {
    verifier::LoadedTrust& trust = *attempt.partial_change->trust;
    warnings = std::move(trust.warnings);
    std::ranges::move(trust.problems, std::back_inserter(attempt.problems));
    engine_.apply(std::move(*attempt.partial_change));
    verdict.set_summary(
        "the reload is refused, and the old configuration stays in force, with the new trust directory: " +
        trust_summary());
  } else {
    if (attempt.partial_change) engine_.apply(std::move(*attempt.partial_change));
    verdict.set_summary("the reload is refused, and the old configuration and trust stay in force");
  }
  engine_.state().save_changes();
  if (attempt.trust_stamp) watch_from(*attempt.trust_stamp);
  was_last_refused_ = !verdict.applied();
  ++(was_last_refused_ ? refused_ : applied_);

  for (const std::string& warning : warnings) io::log::warning(warning);
  for (const std::string& problem : attempt.problems) io::log::error(problem);
  io::log::write(was_last_refused_ ? io::log::Level::error : io::log::Level::info, verdict.summary());
  engine_.journal().note_event(
      was_last_refused_ ? "reload_refused" : "reload",
      verdict.summary() + (attempt.problems.empty() ? "" : "; " + attempt.problems[0]));
  list_in_reply(warnings, *verdict.mutable_warnings());
  list_in_reply(attempt.problems, *verdict.mutable_problems());
  return verdict;
}

void Reloader::watch_from(const Bytes32& stamp) {
  watch_.set_known(watched_directories(engine_.config()), stamp);
}

std::string Reloader::trust_summary() const {
  return counted(engine_.trust().anchor_count(), "anchor") + ", " +
         counted(engine_.trust().findings().list_count, "list");
}

void Reloader::add_counts_to(v1::Service& service) const {
  service.set_reloads_applied(applied_);
  service.set_reloads_refused(refused_);
  service.set_last_reload_refused(was_last_refused_);
}

}  // namespace v2xauth::app
