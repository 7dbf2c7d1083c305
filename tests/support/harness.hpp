#pragma once

#include "pipeline/pipeline.hpp"
#include "schemes/dot2/scheme.hpp"
#include "tests/support/catch.hpp"
#include "tools/traffic/test_pki.hpp"
#include "verifier/settings.hpp"
#include "verifier/trust.hpp"

namespace v2xauth::test {

using namespace std::chrono_literals;

inline const WallTime noon = from_iso8601("2026-03-01T12:00:00Z").value();

/// Schemes refer to their settings.
inline const verifier::Settings default_settings;

Bytes hex(std::string_view text);
std::string base64(ByteView bytes);
Bytes joined(std::initializer_list<ByteView> parts);
/// Replaces the one occurrence of `from`.
Bytes replaced(Bytes bytes, ByteView from, ByteView to);
dot2::wire::Certificate parse_certificate(ByteView encoding);
/// Changes a certificate's signed part, and has its issuer sign it again.
traffic::Credential amended(traffic::Credential subject, const traffic::Credential& issuer,
                            const std::function<Bytes(Bytes)>& change);
/// The same for a message whose signer is given by certificate.
Bytes amended(const Bytes& message, const traffic::Credential& signer,
              const std::function<Bytes(Bytes)>& change);

class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path write(const std::string& name, ByteView content) const;

 private:
  std::filesystem::path path_;
};

/// A record that outlives its frame.
struct Judged {
  uint64_t frame;
  Outcome outcome;
  crypto::Verdict signature;
  std::string detail;
  std::string scheme;
  std::string signer;
  Bytes payload;
  bool has_ssp;
  std::string region;
  scheme::Labels labels;

  bool operator==(const Judged&) const = default;
};

pipeline::Backends workers(std::unique_ptr<crypto::Backend> backend);

/// A pipeline on the capture clock that trusts the given certificates, and keeps every record.
class Verifier : private pipeline::Sink {
 public:
  struct Options {
    pipeline::PipelineSettings settings{.capacity = 64, .duplicate_entries = 4096};
    scheme::Policy policy;
    dot2::Settings dot2;
    size_t recent_certificates = 256;
    size_t partitions = 1;
  };

  /// Without `backends`, there is one OpenSSL worker.
  Verifier(const std::vector<traffic::Credential>& trusted, const Options& options,
           pipeline::Backends backends = {});
  explicit Verifier(const std::vector<traffic::Credential>& trusted);
  explicit Verifier(verifier::LoadedTrust loaded);

  void receive(ByteView bytes, WallTime received = noon, link::Framing framing = link::Framing::bare);
  Judged judge(ByteView bytes, WallTime received = noon, link::Framing framing = link::Framing::bare);

  dot2::CertificateStore& store() { return store_; }
  pipeline::Pipeline& pipeline() { return *pipeline_; }
  const std::vector<Judged>& records() const { return records_; }
  uint64_t jobs_done() const;

  /// For verifying on demand.
  std::vector<uint64_t> wanted_psids;

 private:
  void consume(const scheme::Record& record, SteadyTime deadline) override;
  bool wants(link::ServiceId service) const override {
    return std::ranges::count(wanted_psids, service.psid) > 0;
  }

  Options options_;
  dot2::CertificateStore store_;
  std::unique_ptr<pipeline::Pipeline> pipeline_;
  std::vector<Judged> records_;
};

/// A PKI and one vehicle that may send BSMs, CAMs and DENMs.
struct World {
  traffic::TestPki pki = traffic::TestPki::create(noon);
  traffic::Credential car = new_car();

  traffic::Credential new_car() const;
  /// Replaces the authority and the car by ones that have this PSID too.
  void entitle_car(uint64_t psid);
  std::vector<traffic::Credential> trusted() const { return {pki.root, pki.authority}; }
};

/// A message of the service with a payload that fits it.
traffic::MessageSpec message(uint64_t psid, WallTime generated = noon);
Bytes bsm(const traffic::Credential& signer, WallTime generated = noon, bool with_certificate = true);
Bytes forged(Bytes signed_bytes);
/// Attaches the whole chain to a message that has only its first certificate.
Bytes with_issuers(const Bytes& message, const std::vector<traffic::Credential>& chain);

}  // namespace v2xauth::test
