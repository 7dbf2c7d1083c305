#include "tools/cli/clients/broker_settings.hpp"

#include <fmt/format.h>
#include <mosquitto.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include <charconv>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/handle.hpp"
#include "io/log.hpp"

namespace v2xauth::cli {
namespace {

constexpr size_t longest_topic = 1024;

bool drop_prefix(std::string_view& text, std::string_view prefix) {
  const bool has_it = text.starts_with(prefix);
  if (has_it) text.remove_prefix(prefix.size());
  return has_it;
}

void read_address(std::string_view text, BrokerSettings& settings) {
  // The error does not quote the text, which may contain a password.
  if (text.find('@') != std::string_view::npos)
    throw Error("--broker takes no login; give --user and --password-file");
  const std::string problem = fmt::format(
      "--broker: \"{}\" is not HOST, HOST:PORT or [IPv6]:PORT, with or without mqtt:// or mqtts:// in front",
      text);
  if (drop_prefix(text, "mqtts://") || drop_prefix(text, "ssl://")) settings.uses_tls = true;
  std::ignore = drop_prefix(text, "mqtt://") || drop_prefix(text, "tcp://");
  if (text.ends_with('/')) text.remove_suffix(1);
  settings.port = settings.uses_tls ? 8883 : 1883;
  const size_t colon = text.rfind(':');
  const bool is_bare_ipv6 = !text.starts_with('[') && text.find(':') != colon;
  if (colon != std::string_view::npos && !text.ends_with(']') && !is_bare_ipv6) {
    const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), settings.port);
    if (error != std::errc() || end != text.end() || settings.port == 0) throw Error(problem);
    text = text.substr(0, colon);
  }
  if (text.ends_with(']') && drop_prefix(text, "[")) text.remove_suffix(1);
  if (text.empty() || text.find_first_of("/[] ") != std::string_view::npos) throw Error(problem);
  settings.host = text;
}

SecretBytes read_password(const std::string& file) {
  constexpr size_t most_bytes = 4096;
  SecretBytes password = read_secret_text(file, most_bytes);
  password.erase(std::ranges::find_if(password, [](uint8_t byte) { return byte == '\r' || byte == '\n'; }),
                 password.end());
  if (password.empty() || std::ranges::count(password, 0) > 0)
    throw Error(file + " has no password on its first line");
  password.push_back(0);
  return password;
}

/// The library would notice a bad file only when it connects, and would then retry for ever.
void check_tls_files(const BrokerSettings& settings) {
  for (const std::string& file : {settings.ca_file, settings.certificate, settings.key}) {
    if (!file.empty() && access(file.c_str(), R_OK) != 0) throw_errno("cannot read " + file);
  }
  const Handle<SSL_CTX, SSL_CTX_free> trial(SSL_CTX_new(TLS_client_method()));
  if (!trial) throw Error("cannot set up TLS");
  SSL_CTX_set_default_passwd_cb(trial.get(), [](char*, int, int, void*) { return 0; });
  if (!settings.ca_file.empty() && SSL_CTX_load_verify_file(trial.get(), settings.ca_file.c_str()) != 1)
    throw Error("--ca: " + settings.ca_file + " holds no certificate in PEM");
  if (settings.certificate.empty()) return;
  if (SSL_CTX_use_certificate_chain_file(trial.get(), settings.certificate.c_str()) != 1)
    throw Error("--certificate: " + settings.certificate + " holds no certificate in PEM");
  if (SSL_CTX_use_PrivateKey_file(trial.get(), settings.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(trial.get()) != 1)
    throw Error("--key: " + settings.key + " is not that certificate's key, in PEM and without a password");
}

bool is_topic_text(const std::string& text) {
  return !text.empty() && text.size() <= longest_topic &&
         mosquitto_validate_utf8(text.data(), static_cast<int>(text.size())) == MOSQ_ERR_SUCCESS;
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  if (gethostname(name.data(), name.size() - 1) != 0) throw_errno("give --site; cannot read the host name");
  return name.data();
}

}  // namespace

std::string BrokerSettings::name() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

BrokerSettings broker_settings(const MqttOptions& options) {
  BrokerSettings settings{.uses_tls = options.tls || !options.ca_file.empty() || !options.certificate.empty(),
                          .ca_file = options.ca_file,
                          .certificate = options.certificate,
                          .key = options.key,
                          .user = options.user,
                          .qos = options.qos,
                          .queue = options.queue,
                          .subscriptions = options.take};
  read_address(options.broker, settings);
  if (settings.uses_tls) check_tls_files(settings);
  if (options.user && !is_topic_text(*options.user))
    throw Error("--user: \"" + *options.user + "\" is not plain text");
  if (!options.password_file.empty()) {
    settings.password = read_password(options.password_file);
    if (!settings.uses_tls) io::log::warning("without --tls or --ca, the password is sent in the clear");
  }
  for (const std::string& filter : options.take) {
    if (!is_topic_text(filter) || mosquitto_sub_topic_check(filter.c_str()) != MOSQ_ERR_SUCCESS)
      throw Error("--take: \"" + filter + "\" is not a topic filter; + and # must stand alone, and # last");
  }
  return settings;
}

void check_topic(std::string_view flag, const std::string& topic) {
  if (is_topic_text(topic) && mosquitto_pub_topic_check(topic.c_str()) == MOSQ_ERR_SUCCESS) return;
  throw Error(fmt::format("{}: \"{}\" must be 1 to {} bytes of plain text, without + or #", flag, topic,
                          longest_topic));
}

std::string topic_start(const MqttOptions& options) {
  const std::string site = options.site ? *options.site : host_name();
  check_topic("--prefix", options.prefix);
  check_topic("--site", site);
  if (site.find('/') != std::string::npos)
    throw Error("--site: \"" + site + "\" must be one level of a topic; put the others in --prefix");
  return options.prefix + (options.prefix.ends_with('/') ? "" : "/") + site + '/';
}

}  // namespace v2xauth::cli
