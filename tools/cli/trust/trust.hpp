#pragma once

#include "app/config/config.hpp"

/// The subcommands of `v2xauth trust`.
namespace v2xauth::cli {

struct TrustOptions {
  app::ConfigFlags config;
  /// These override the [trust] settings.
  std::vector<std::string> addresses;
  std::optional<std::string> series;
  std::optional<double> timeout_ms;

  /// Throws Error if no trust directory is named.
  app::Config load() const;
};

struct TrustInitOptions : TrustOptions {
  std::string level;
  std::string list;
  std::vector<std::string> fingerprints;
};
int init_trust(const TrustInitOptions& options);

struct TrustUpdateOptions : TrustOptions {
  bool progress = false;
};
int update_trust(const TrustUpdateOptions& options);

struct TrustStatusOptions : TrustOptions {
  bool json = false;
};
int show_trust(const TrustStatusOptions& options);

}  // namespace v2xauth::cli
