#include "tools/cli/clients/broker_link.hpp"

#include <fmt/format.h>
#include <netdb.h>
#include <openssl/x509.h>

#include <utility>

#include "base/error.hpp"
#include "crypto/openssl/random.hpp"
#include "io/log.hpp"

namespace v2xauth::cli {
namespace {

using namespace std::chrono_literals;

constexpr int keep_alive_seconds = 10;
constexpr auto login_patience = 10s;
constexpr Microseconds first_pause = 100ms;
constexpr Microseconds longest_pause = 5s;
constexpr int server_unavailable = 3;
constexpr int subscription_refused = 0x80;

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }
BrokerLink& link_of(void* pointer) { return *static_cast<BrokerLink*>(pointer); }

bool has_several_addresses(const std::string& host) {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &wanted, &found) != 0) return false;
  return Handle<addrinfo, freeaddrinfo>(found)->ai_next != nullptr;
}

bool has_hung_up(pollfd socket) {
  return poll(&socket, 1, 0) > 0 && (socket.revents & (POLLHUP | POLLERR)) != 0;
}

}  // namespace

BrokerLink::BrokerLink(BrokerSettings settings, std::function<void(ByteView)> on_message)
    : settings_(std::move(settings)), on_message_(std::move(on_message)) {
  mosquitto_lib_init();
}

BrokerLink::~BrokerLink() {
  client_.reset();
  mosquitto_lib_cleanup();
}

void BrokerLink::connect() {
  // Every broker accepts a client id of up to 23 letters and digits.
  const std::string id = "v2xauth" + to_hex(crypto::random_array<std::array<uint8_t, 8>>());
  client_.reset(mosquitto_new(id.c_str(), true, this));
  if (!client_) throw_errno("cannot make an MQTT client");
  mosquitto_int_option(client_.get(), MOSQ_OPT_TCP_NODELAY, 1);
  // With QoS 2, Mosquitto acknowledges and drops messages beyond its window, so the default must stay.
  if (settings_.qos == 1)
    mosquitto_int_option(client_.get(), MOSQ_OPT_SEND_MAXIMUM, static_cast<int>(settings_.queue));
  set_callbacks();
  complaint_.clear();
  int error = secure();
  // Only the blocking call tries more than the first address of a host name.
  const auto start = tries_every_address_ && has_several_addresses(settings_.host) ? mosquitto_connect
                                                                                   : mosquitto_connect_async;
  if (error == MOSQ_ERR_SUCCESS)
    error = start(client_.get(), settings_.host.c_str(), settings_.port, keep_alive_seconds);
  next_step_ = steady_now() + login_patience;
  if (error != MOSQ_ERR_SUCCESS) drop(reason_for(error));
}

int BrokerLink::secure() {
  if (settings_.user) {
    const auto* const password = reinterpret_cast<const char*>(settings_.password.data());
    const int error = mosquitto_username_pw_set(client_.get(), settings_.user->c_str(),
                                                settings_.password.empty() ? nullptr : password);
    if (error != MOSQ_ERR_SUCCESS) return error;
  }
  if (!settings_.uses_tls) return MOSQ_ERR_SUCCESS;
  // The library takes a certificate only together with authorities, so the system's are named as a directory.
  const char* const directory = secure_getenv(X509_get_default_cert_dir_env());
  const char* const system_authorities = directory != nullptr ? directory : X509_get_default_cert_dir();
  return mosquitto_tls_set(
      client_.get(), or_null(settings_.ca_file), settings_.ca_file.empty() ? system_authorities : nullptr,
      or_null(settings_.certificate), or_null(settings_.key), [](char*, int, int, void*) { return 0; });
}

void BrokerLink::set_callbacks() {
  mosquitto* const client = client_.get();
  mosquitto_connect_callback_set(
      client, [](mosquitto*, void* self, int refusal) { link_of(self).on_login(refusal); });
  mosquitto_publish_callback_set(client, [](mosquitto*, void* self, int number) {
    BrokerLink& link = link_of(self);
    if (number == link.announcement_) {
      link.announcement_ = 0;
    } else {
      --link.waiting_;
      ++link.counts_.published;
    }
  });
  mosquitto_message_callback_set(client, [](mosquitto*, void* self, const mosquitto_message* message) {
    // A retained frame is an old one, which would come again with each connection.
    if (!message->retain)
      link_of(self).on_message_(
          {static_cast<uint8_t*>(message->payload), static_cast<size_t>(message->payloadlen)});
  });
  mosquitto_subscribe_callback_set(client, [](mosquitto*, void* self, int, int count, const int* granted) {
    BrokerLink& link = link_of(self);
    const std::vector<std::string>& filters = link.settings_.subscriptions;
    for (size_t i = 0; i < std::min<size_t>(count, filters.size()); ++i) {
      if (granted[i] == subscription_refused) {
        link.refusal_ = "the subscription to " + filters[i];
      } else {
        io::log::info("taking frames from " + filters[i]);
      }
    }
  });
  mosquitto_log_callback_set(client, [](mosquitto*, void* self, int level, const char* text) {
    if (level == MOSQ_LOG_ERR && link_of(self).complaint_.empty()) link_of(self).complaint_ = text;
  });
}

void BrokerLink::on_login(int refusal) {
  if (refusal != 0) {
    complaint_ = mosquitto_connack_string(refusal);
    if (!has_been_connected_ && refusal != server_unavailable) refusal_ = "the login: " + complaint_;
    return;
  }
  is_connected_ = has_been_connected_ = true;
  logged_problem_.clear();
  io::log::info("connected to the broker at " + settings_.name());
  std::vector<char*> filters;
  filters.reserve(settings_.subscriptions.size());
  for (std::string& filter : settings_.subscriptions) filters.push_back(filter.data());
  if (!filters.empty())
    mosquitto_subscribe_multiple(client_.get(), nullptr, static_cast<int>(filters.size()), filters.data(),
                                 settings_.qos, 0, nullptr);
}

void BrokerLink::publish(const std::string& topic, std::string_view payload) {
  if (!is_connected_ || waiting_ >= settings_.queue) {
    ++(is_connected_ ? counts_.queue_full : counts_.disconnected);
    return;
  }
  ++waiting_;
  const int error = mosquitto_publish(client_.get(), nullptr, topic.c_str(), static_cast<int>(payload.size()),
                                      payload.data(), settings_.qos, false);
  if (error != MOSQ_ERR_SUCCESS) drop(reason_for(error));
}

void BrokerLink::announce(const std::string& topic, std::string_view payload) {
  if (!is_connected_ || announcement_ != 0) return;
  const int error = mosquitto_publish(client_.get(), &announcement_, topic.c_str(),
                                      static_cast<int>(payload.size()), payload.data(), 0, false);
  if (error != MOSQ_ERR_SUCCESS) drop(reason_for(error));
}

pollfd BrokerLink::interest() const {
  if (!client_) return {.fd = -1, .events = 0, .revents = 0};
  const short events = mosquitto_want_write(client_.get()) ? POLLIN | POLLOUT : POLLIN;
  return {.fd = mosquitto_socket(client_.get()), .events = events, .revents = 0};
}

void BrokerLink::work() {
  if (!client_ && steady_now() >= next_step_) connect();
  if (!client_) return;
  // With TLS, the library does not notice a refused connection. It gets one loop to read the reason first.
  const bool is_dead = !is_connected_ && has_hung_up(interest());
  const int error = mosquitto_loop(client_.get(), 0, 1);
  if (!refusal_.empty()) throw Error(fmt::format("the broker at {} refused {}", settings_.name(), refusal_));
  if (error != MOSQ_ERR_SUCCESS) {
    drop(reason_for(error));
  } else if (!is_connected_ && steady_now() > next_step_) {
    drop("it does not answer");
  } else if (is_dead) {
    drop(complaint_.empty() ? "the connection was refused or closed" : complaint_);
  }
}

std::string BrokerLink::reason_for(int error) const {
  if (!complaint_.empty()) return complaint_;
  if (error == MOSQ_ERR_EAI) return gai_strerror(errno);
  return error == MOSQ_ERR_KEEPALIVE ? "it has stopped answering" : mosquitto_strerror(error);
}

void BrokerLink::drop(const std::string& reason) {
  const std::string problem =
      fmt::format("{} the broker at {}, and will try again: {}", is_connected_ ? "lost" : "cannot connect to",
                  settings_.name(), reason);
  if (std::exchange(logged_problem_, problem) != problem) io::log::warning(problem);
  // Back off if the broker hangs up at once, as it does for a forbidden topic.
  const bool has_lasted = is_connected_ && steady_now() > next_step_;
  pause_ = has_lasted ? first_pause : std::clamp(2 * pause_, first_pause, longest_pause);
  next_step_ = steady_now() + pause_;
  tries_every_address_ = !is_connected_ && !tries_every_address_;
  client_.reset();
  is_connected_ = false;
  announcement_ = 0;
  counts_.unconfirmed += std::exchange(waiting_, 0);
}

void BrokerLink::close() {
  const SteadyTime give_up = steady_now() + 1s;
  while (waiting_ > 0 && steady_now() < give_up && mosquitto_loop(client_.get(), 10, 1) == MOSQ_ERR_SUCCESS) {
  }
  if (is_connected_) mosquitto_disconnect(client_.get());
  client_.reset();
  is_connected_ = false;
  counts_.unconfirmed += std::exchange(waiting_, 0);
}

}  // namespace v2xauth::cli
