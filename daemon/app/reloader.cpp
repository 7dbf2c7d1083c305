#include "app/reloader.hpp"

#include <fmt/format.h>

#include "app/config_file.hpp"
#include "base/text.hpp"
#include "io/addresses.hpp"

namespace v2xauth::app {
namespace {

constexpr size_t most_controllers = 64;

/// Within a third of a reply's room. The log has them all.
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
               if (!errand_.is_running()) start(true);
             }),
      errand_(loop, [this](std::future<Attempt> result) { finish(std::move(result)); }) {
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
  is_asked_again_ = errand_.is_running();
  if (!is_asked_again_) start(false);
}

void Reloader::start(bool is_for_trust) {
  if (is_stopped_) return;
  being_served_ = std::exchange(waiting_, {});
  errand_.start([this, is_for_trust] { return attempt(is_for_trust); });
}

Reloader::Attempt Reloader::attempt(bool is_for_trust) const {
  Attempt result;
  if (is_for_trust) result.trust_stamp = trust::directory_stamp(engine_.config().trust_directory);
  try {
    result.change = engine_.prepare(flags_);
  } catch (const ConfigErrors& errors) {
    result.problems = errors.mistakes();
  } catch (const std::exception& error) {
    result.problems = {error.what()};
  }
  try {
    if (is_for_trust && !result.change) result.trust_alone = engine_.prepare_trust_alone();
  } catch (const std::exception& error) {
    const auto says_it = [&](const std::string& problem) { return problem.ends_with(error.what()); };
    if (std::ranges::none_of(result.problems, says_it)) result.problems.emplace_back(error.what());
  }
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
    attempt.trust_stamp = attempt.change->setup.trust_stamp;
    engine_.apply(std::move(*attempt.change));
    verdict.set_applied(true);
    verdict.set_summary("reloaded configuration, trust and keys: " + trust_summary());
  } else if (attempt.trust_alone) {
    warnings = std::move(attempt.trust_alone->warnings);
    engine_.apply(std::move(*attempt.trust_alone));
    verdict.set_summary("the old configuration and keys stay in force, with the new trust directory: " +
                        trust_summary());
  } else {
    verdict.set_summary("the reload is refused, and the old configuration, trust and keys stay in force");
  }
  if (attempt.trust_stamp) watch_from(*attempt.trust_stamp);
  was_last_refused_ = !verdict.applied();
  ++(was_last_refused_ ? refused_ : applied_);

  for (const std::string& warning : warnings) io::log::warning(warning);
  for (const std::string& problem : attempt.problems) io::log::error(problem);
  io::log::write(was_last_refused_ ? io::log::Level::error : io::log::Level::info, verdict.summary());
  list_in_reply(warnings, *verdict.mutable_warnings());
  list_in_reply(attempt.problems, *verdict.mutable_problems());
  return verdict;
}

void Reloader::watch_from(const Bytes32& stamp) {
  const Config& config = engine_.config();
  watch_.set_known(config.watches_trust ? config.trust_directory : "", stamp);
}

std::string Reloader::trust_summary() const {
  return counted(engine_.trust().anchor_count(), "anchor") + ", " +
         counted(engine_.trust().lists().size(), "list");
}

void Reloader::add_counts_to(v1::Service& service) const {
  service.set_reloads_applied(applied_);
  service.set_reloads_refused(refused_);
  service.set_last_reload_refused(was_last_refused_);
}

}  // namespace v2xauth::app
