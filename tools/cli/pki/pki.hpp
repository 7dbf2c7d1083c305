#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "crypto/curve.hpp"

/// The subcommands of `v2xauth pki`. A credential called NAME is the two files NAME.oer and NAME.key.
namespace v2xauth::cli {

struct CertificateOptions {
  enum class Role : uint8_t { root, manager, authority, ticket };

  Role role = Role::root;
  std::string out;
  std::string issuer;
  std::optional<std::string> name;
  std::optional<Curve> curve;
  std::optional<std::string> start;
  std::optional<uint32_t> hours;
  std::vector<std::string> permissions;
  std::vector<std::string> grants;
  std::optional<int> chain_length;
  std::string circle;
  std::vector<std::string> rectangles;
  std::string polygon;
  std::vector<uint16_t> countries;
  std::optional<uint16_t> series;
  bool implicit = false;
  std::string device;
  std::string group;
  std::optional<uint16_t> period;
  uint32_t index = 0;
};
int make_certificate(const CertificateOptions& options);

struct ListOptions {
  std::string out;
  std::string signer;
  std::optional<std::string> issued;
  double days = 30;
  bool delta = false;
};

struct RevocationListOptions : ListOptions {
  std::string format;
  std::vector<std::string> certificates;
  std::vector<std::string> devices;
  std::vector<std::string> groups;
  size_t made_up_devices = 0;
  std::optional<uint16_t> series;
  std::optional<uint16_t> period;
};
int make_revocation_list(const RevocationListOptions& options);

struct TrustListOptions : ListOptions {
  unsigned sequence = 0;
  std::vector<std::string> added;
  std::vector<std::string> deleted;
};
int make_trust_list(const TrustListOptions& options);

struct TestMessageOptions {
  std::string signer;
  uint64_t psid = 0;
  std::optional<std::string> payload;
  std::optional<std::string> time;
  std::optional<std::string> expiry;
  std::string location;
  bool by_digest = false;
};
int make_test_message(const TestMessageOptions& options);

}  // namespace v2xauth::cli
