#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "crypto/curve.hpp"

/// The subcommands of `v2xauth pki`.
namespace v2xauth::cli {

struct CertificateOptions {
  enum class Role : uint8_t { root, manager, elector, authority, ticket };

  Role role = Role::root;
  std::string out;
  std::string issuer;
  /// "eu", "us", or empty for what the PSIDs or the issuer suggest.
  std::string profile;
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
  std::vector<std::string> successors;
  std::string url;
  /// Each as URL, or as URL,NAME,NAME.
  std::vector<std::string> centres;
};
int make_trust_list(const TrustListOptions& options);

struct LinkOptions : ListOptions {
  std::string successor;
};
int make_link(const LinkOptions& options);

struct ElectorsListOptions {
  std::string out;
  std::vector<std::string> signers;
  std::vector<std::string> electors;
  std::vector<std::string> roots;
  std::vector<std::string> removed_roots;
  std::string series = "0348000000000000";
  unsigned sequence = 0;
  std::optional<std::string> effective;
  std::optional<int> quorum;
  bool bare = false;
};
int make_electors_list(const ElectorsListOptions& options);

/// For the files that a registration authority puts together from others.
struct ScmsFileOptions {
  std::string out;
  std::string list;
  std::vector<std::string> added;
  std::string signer;
  bool bare = false;
};
int make_chain_file(const ScmsFileOptions& options);
int make_composite_crl(const ScmsFileOptions& options);
int make_status_file(const ScmsFileOptions& options);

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
