#pragma once

#include "app/config/config.hpp"
#include "scheme/record.hpp"
#include "tools/traffic/road.hpp"

/// The subcommands of v2xauth. Each returns an exit status, or throws Error. Flags are declared only in
/// main.cpp and its own headers, so that the command-line parser's slow header is compiled once.
namespace v2xauth::cli {

struct VerifyOptions {
  std::vector<std::string> files;
  std::string field;
  app::ConfigFlags config;
  scheme::RecordFormat format;
  bool summary = false;
  bool progress = false;
  std::string commented_capture;
  std::string report;
  std::optional<std::string> signature;
};
int verify(const VerifyOptions& options);

struct SignOptions {
  std::vector<std::string> files = {"-"};
  std::string key;
  std::string certificate;
  std::string updates;
  std::string socket;
  std::string psid;
  std::optional<std::string> time;
  std::string location;
  std::optional<std::string> expiry;
  uint32_t radius = 0;
  std::string content;
  std::string signer;
  std::string pseudonym;
  bool attach_certificate = false;
  std::string gpu = "none";
  bool has_headers = false;
  bool lines = false;
  bool hex = false;
  bool binary = false;
  bool detached = false;
};
int sign(const SignOptions& options);

struct InspectOptions {
  std::string file;
  std::string field;
  app::ConfigFlags config;
  std::optional<uint64_t> frame;
};
int inspect(const InspectOptions& options);

/// What `listen` and `mqtt` subscribe to.
struct FilterOptions {
  std::vector<std::string> psids;
  bool send = false;
  std::vector<std::string> senders;
  std::vector<std::string> types;
  std::string ssp;
  bool copies = false;
};

struct ListenOptions {
  std::string socket = app::default_socket;
  scheme::RecordFormat format;
  std::optional<uint64_t> count;
  FilterOptions filter;
  std::vector<std::string> labels;
  bool refusals = false;
};
int listen(const ListenOptions& options);

struct StatsOptions {
  std::string socket = app::default_socket;
  bool json = false;
};
int stats(const StatsOptions& options);

struct TopOptions {
  std::string socket = app::default_socket;
  bool once = false;
};
int top(const TopOptions& options);

struct JournalOptions {
  std::string socket = app::default_socket;
  std::string state_directory;
  std::optional<std::string> since;
  std::optional<std::string> until;
  std::vector<std::string> senders;
  std::vector<std::string> outcomes;
  std::vector<std::string> psids;
  bool json = false;
  bool events = false;
  std::string report;
  std::string capture;
};
int journal(const JournalOptions& options);

struct ReloadOptions {
  std::string socket = app::default_socket;
  std::string control;
};
int reload(const ReloadOptions& options);

struct MqttOptions {
  std::string socket = app::default_socket;
  std::string broker = "localhost";
  bool tls = false;
  std::string ca_file;
  std::string certificate;
  std::string key;
  std::optional<std::string> user;
  std::string password_file;
  int qos = 0;
  size_t queue = 1024;

  std::string prefix = "v2xauth";
  std::optional<std::string> site;
  std::string format = "json";
  bool with_signed_bytes = false;
  FilterOptions filter;
  bool no_publish = false;
  std::string status_topic;

  std::vector<std::string> take;
  std::string feed;
};
int mqtt(const MqttOptions& options);

struct GenerateOptions {
  std::string directory;
  traffic::RoadSettings road;
  std::optional<std::string> start;
  std::optional<Curve> curve;
  size_t revoked = 0;
  size_t made_up_revocations = 0;
  std::string schema;
};
int generate(const GenerateOptions& options);

struct ReplayOptions {
  std::string file;
  std::string field;
  /// The number of loopback addresses to send from, or 0 for the system's choice.
  size_t senders = 0;
  std::optional<double> corridor_seconds;
  std::string live_directory;
  traffic::RoadSettings road;
  std::string interface;
  std::string udp;
  std::optional<double> rate;
  std::string socket;
  bool json = false;
};
int replay(const ReplayOptions& options);

struct BenchOptions {
  std::optional<std::string> backend;
  size_t rounds = 9;
  /// "ecdsa", "schemes", "send", or empty for all.
  std::string only;
  /// The path of Intel's library, or empty.
  std::string crypto_mb;
  bool pipeline = false;
  size_t frames = 250'000;
  bool json = false;
};
int bench(const BenchOptions& options);
int bench_pipeline(const BenchOptions& options);

/// `sign --detached` and `verify --signature`: DKEMA over whole files.
void sign_detached(const SignOptions& options);
int verify_detached(const VerifyOptions& options);

}  // namespace v2xauth::cli
