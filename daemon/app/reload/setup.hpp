#pragma once

#include "app/signing_service.hpp"
#include "verifier/trust/trust_directory.hpp"

namespace v2xauth::app {

constexpr std::string_view unknown_site =
    "neither site.country (or --country) nor site.position is set, so a message without a position is not "
    "verified "
    "under a certificate that has a region";

/// The daemon's configuration with all the files that it names, read and checked but not yet in force.
struct Setup {
  Config config;
  verifier::LoadedTrust trust;
  /// Of the trust directory, from before it was read.
  Bytes32 trust_stamp{};
  keyed::KeyRing keys;
  Signers signers;
  std::vector<std::string> warnings;
};

/// What a reload starts from.
struct Running {
  const Config& config;
  verifier::TrustSettings trust;
  const Signers& signers;
};

/// It opens no socket, and any thread may call it. Throws ConfigErrors with every mistake that it finds, or
/// Error for a bad flag or a configuration file that cannot be read.
Setup read_setup(const ConfigFlags& flags, const Running* running = nullptr);

/// Throws Error if there is none.
void require_input(const Config& config);

}  // namespace v2xauth::app
