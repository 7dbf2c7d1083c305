#include "tests/support/harness.hpp"

#include <openssl/evp.h>

#include <algorithm>

#include "crypto/hash/hash.hpp"
#include "crypto/openssl/backend.hpp"
#include "link/services/services.hpp"
#include "schemes/dot2/trust/certificate.hpp"
#include "schemes/dot2/wire/signed_data.hpp"
#include "tools/traffic/awareness.hpp"
#include "tools/traffic/dot2_writer.hpp"

namespace v2xauth::test {
namespace {

/// `encoding` ends with a signature whose r is x alone.
Bytes signed_again(const Bytes& encoding, ByteView to_be_signed, const traffic::Credential& signer,
                   const std::function<Bytes(Bytes)>& change) {
  const Bytes changed = change({to_be_signed.begin(), to_be_signed.end()});
  const Curve curve = signer.key.curve();
  const crypto::EcdsaJob job =
      signer.key.sign(dot2::signed_digest(curve, changed, crypto::hash_for(curve, signer.certificate)));
  const Bytes whole = replaced(encoding, to_be_signed, changed);
  return joined({ByteView(whole).first(whole.size() - 2 * number_bytes(curve)),
                 crypto::bytes_of(curve, job.r), crypto::bytes_of(curve, job.s)});
}

}  // namespace

Bytes hex(std::string_view text) { return from_hex(text).value(); }

std::string base64(ByteView bytes) {
  Bytes text(2 * bytes.size() + 4);
  text.resize(
      static_cast<size_t>(EVP_EncodeBlock(text.data(), bytes.data(), static_cast<int>(bytes.size()))));
  return std::string(as_text(text));
}

Bytes joined(std::initializer_list<ByteView> parts) {
  Bytes whole;
  for (const ByteView part : parts) append(whole, part);
  return whole;
}

Bytes replaced(Bytes bytes, ByteView from, ByteView to) {
  const size_t position = as_text(bytes).find(as_text(from));
  REQUIRE(position != std::string_view::npos);
  REQUIRE(position == as_text(bytes).rfind(as_text(from)));
  return joined({ByteView(bytes).first(position), to, ByteView(bytes).subspan(position + from.size())});
}

dot2::wire::Certificate parse_certificate(ByteView encoding) {
  Reader in(encoding);
  const dot2::wire::Certificate certificate = dot2::wire::read_certificate(in);
  REQUIRE(in.refusal().value_or(Refusal{}).detail.text().empty());
  return certificate;
}

traffic::Credential amended(traffic::Credential subject, const traffic::Credential& issuer,
                            const std::function<Bytes(Bytes)>& change) {
  subject.certificate =
      signed_again(subject.certificate, parse_certificate(subject.certificate).to_be_signed, issuer, change);
  return subject;
}

Bytes amended(const Bytes& message, const traffic::Credential& signer,
              const std::function<Bytes(Bytes)>& change) {
  Reader in(message);
  return signed_again(message, dot2::wire::read_signed_data(in).to_be_signed, signer, change);
}

TemporaryDirectory::TemporaryDirectory() {
  std::string name = std::filesystem::temp_directory_path() / "v2xauth-test-XXXXXX";
  REQUIRE(mkdtemp(name.data()) != nullptr);
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TemporaryDirectory::write(const std::string& name, ByteView content) const {
  write_file(path_ / name, content);
  return path_ / name;
}

pipeline::Backends workers(std::unique_ptr<crypto::Backend> backend) {
  pipeline::Backends backends;
  backends.push_back(std::move(backend));
  return backends;
}

Verifier::Verifier(const std::vector<traffic::Credential>& trusted) : Verifier(trusted, Options()) {}

Verifier::Verifier(verifier::LoadedTrust loaded) : Verifier({}, Options()) {
  store_.adopt(std::move(loaded.store));
}

Verifier::Verifier(const std::vector<traffic::Credential>& trusted, const Options& options,
                   pipeline::Backends backends)
    : options_(options), store_(options.recent_certificates, limits::default_certificates) {
  for (const traffic::Credential& credential : trusted) {
    store_.configure(parse_certificate(credential.certificate));
  }
  std::vector<scheme::Registration> schemes;
  schemes.push_back(dot2::make_scheme(store_, options_.policy, options_.dot2, options_.partitions));
  if (backends.empty()) backends = workers(crypto::make_openssl_backend());
  pipeline_ =
      std::make_unique<pipeline::Pipeline>(options_.settings, std::move(schemes), std::move(backends));
  pipeline_->add_source("test");
  pipeline_->add_sink(*this);
}

void Verifier::receive(ByteView bytes, WallTime received, link::Framing framing) {
  pipeline_->receive({.framing = framing,
                      .bytes = bytes,
                      .received = received,
                      .arrival = options_.settings.workers.clock()});
}

Judged Verifier::judge(ByteView bytes, WallTime received, link::Framing framing) {
  receive(bytes, received, framing);
  pipeline_->drain();
  return records_.back();
}

uint64_t Verifier::jobs_done() const {
  uint64_t jobs = 0;
  for (const auto& [name, backend] : pipeline_->statistics().backends) jobs += backend.jobs;
  return jobs;
}

void Verifier::consume(const scheme::Record& record, SteadyTime /*deadline*/) {
  records_.push_back({record.frame, record.outcome, record.signature, std::string(record.detail),
                      std::string(record.scheme), to_hex(record.signer),
                      joined({record.payload.value_or(ByteView())}), record.ssp.has_value(),
                      std::string(public_name(record.region)), record.labels});
}

traffic::Credential World::new_car() const {
  return traffic::issue_pseudonym(pki.authority, traffic::vehicle_permissions(), noon);
}

void World::entitle_car(uint64_t psid) {
  pki.authority =
      traffic::issue({.start = link::to_its_time(noon - 24h), .hours = 999, .issuing = {{}}}, &pki.root);
  std::vector<traffic::PermissionSpec> permissions = traffic::vehicle_permissions();
  if (std::ranges::count(permissions, psid, &traffic::PermissionSpec::psid) == 0)
    permissions.push_back({psid});
  car = traffic::issue(traffic::pseudonym_spec(pki.authority, permissions, noon), &pki.authority);
}

traffic::MessageSpec message(uint64_t psid, WallTime generated) {
  const link::Service& service = link::service_of(psid);
  traffic::MessageSpec spec{.psid = psid,
                            .payload = traffic::sample_message(psid, generated),
                            .generated = link::to_its_time(generated)};
  if (service.payload == link::Service::Payload::any) spec.payload = joined({as_bytes("application data")});
  if (service.signs_geonetworking_headers())
    spec.payload = traffic::single_hop_broadcast({.time = generated}, service.btp_ports[0], spec.payload);
  if (psid == link::psid::denm) spec.location = link::position_in_degrees(48.75, 11.43);
  return spec;
}

Bytes bsm(const traffic::Credential& signer, WallTime generated, bool with_certificate) {
  traffic::MessageSpec spec = message(link::psid::bsm, generated);
  spec.with_certificate = with_certificate;
  return traffic::sign_message(spec, signer);
}

Bytes with_issuers(const Bytes& message, const std::vector<traffic::Credential>& chain) {
  Bytes attached = {1, static_cast<uint8_t>(chain.size())};
  for (const traffic::Credential& link : chain) append(attached, link.certificate);
  return replaced(message, joined({hex("0101"), chain[0].certificate}), attached);
}

Bytes forged(Bytes signed_bytes) {
  signed_bytes.back() ^= 1;
  return signed_bytes;
}

}  // namespace v2xauth::test
