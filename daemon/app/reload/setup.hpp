#pragma once

#include "app/signing/signers.hpp"
#include "verifier/trust.hpp"

namespace v2xauth::app {

constexpr std::string_view unknown_site =
    "neither site.country (or --country) nor site.position is set, so a message without a position is not "
    "verified "
    "under a certificate that has a region";

/// The daemon's configuration with all the files that it names, read and checked but not yet in force.
struct Setup {
  Config config;
  verifier::LoadedTrust trust;
  /// The stamp of watched_directories(), taken before they were read.
  Bytes32 trust_stamp{};
  keyed::KeyRing keys;
  Signers signers;
  std::vector<std::string> warnings;
};

/// The state of the running daemon, from which a reload starts.
struct Running {
  const Config& config;
  verifier::TrustSettings trust;
  const Signers& signers;
};

/// Reads the configuration and its files without opening a socket. Any thread may call it. Throws
/// ConfigErrors with every mistake found, or Error for a bad flag or an unreadable configuration file.
Setup read_setup(const ConfigFlags& flags, const Running* running = nullptr);

/// The directories whose changes start a reload: that of trust, and those of signers.
std::vector<std::filesystem::path> watched_directories(const Config& config);
Bytes32 stamp_of(const std::vector<std::filesystem::path>& directories);

/// Throws Error if no input is configured.
void require_input(const Config& config);

}  // namespace v2xauth::app
