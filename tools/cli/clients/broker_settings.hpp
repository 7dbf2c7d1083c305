#pragma once

#include "base/memory/secret.hpp"
#include "tools/cli/common/commands.hpp"

namespace v2xauth::cli {

/// How to reach an MQTT broker.
struct BrokerSettings {
  std::string host;
  uint16_t port = 0;
  bool uses_tls = false;
  /// Each path is empty if it is not used. Without `ca_file`, the system's authorities are trusted.
  std::string ca_file;
  std::string certificate;
  std::string key;
  std::optional<std::string> user;
  /// Ends in a zero byte, unless it is empty.
  SecretBytes password;
  int qos = 0;
  size_t queue = 0;
  std::vector<std::string> subscriptions;

  std::string name() const;
};

// The functions below throw an Error that names the flag or file at fault.

BrokerSettings broker_settings(const MqttOptions& options);
/// PREFIX/SITE/
std::string topic_start(const MqttOptions& options);
void check_topic(std::string_view flag, const std::string& topic);

}  // namespace v2xauth::cli
