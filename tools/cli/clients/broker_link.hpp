#pragma once

#include <mosquitto.h>
#include <poll.h>

#include "base/handle.hpp"
#include "tools/cli/clients/broker_settings.hpp"

namespace v2xauth::cli {

/// A connection to an MQTT broker, which reconnects whenever it is lost. Messages are not kept for the next
/// connection, since they would be stale by then. A BrokerLink is used by one thread.
class BrokerLink : Pinned {
 public:
  /// Each message passed to publish() is in one of these counts, or is still waiting.
  struct Counts {
    /// Written to the connection, or with QoS 1 and 2, confirmed.
    uint64_t published = 0;
    uint64_t disconnected = 0;
    uint64_t queue_full = 0;
    /// Waiting when the connection ended.
    uint64_t unconfirmed = 0;
  };

  BrokerLink(BrokerSettings settings, std::function<void(ByteView)> on_message);
  ~BrokerLink();

  void publish(const std::string& topic, std::string_view payload);
  /// Like publish(), but the message is not counted, and is dropped if the previous one is still waiting.
  void announce(const std::string& topic, std::string_view payload);

  /// What to wait for before the next call of work().
  pollfd interest() const;
  /// Throws Error if the broker refuses the very first login, or a subscription.
  void work();
  /// Gives the waiting messages a moment to be sent, and disconnects.
  void close();

  const Counts& counts() const { return counts_; }

 private:
  void connect();
  void set_callbacks();
  /// Sets up TLS if it is configured, and returns the library's error code.
  int secure();
  void on_login(int refusal);
  void drop(const std::string& reason);
  std::string reason_for(int error) const;

  BrokerSettings settings_;
  std::function<void(ByteView)> on_message_;
  Counts counts_;
  size_t waiting_ = 0;
  /// The library's message id for an announcement that is still being sent.
  int announcement_ = 0;

  bool is_connected_ = false;
  bool has_been_connected_ = false;
  bool tries_every_address_ = false;
  /// While there is no connection, when to try. While one is being made, when to give up.
  SteadyTime next_step_;
  Microseconds pause_{};
  /// The library's callbacks cannot throw, so they store their errors here.
  std::string refusal_;
  std::string complaint_;
  std::string logged_problem_;
  Handle<mosquitto, mosquitto_destroy> client_;
};

}  // namespace v2xauth::cli
