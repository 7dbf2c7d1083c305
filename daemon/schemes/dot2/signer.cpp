#include "schemes/dot2/signer.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "link/geonetworking.hpp"
#include "link/services/services.hpp"
#include "schemes/dot2/geonetworking_headers.hpp"
#include "schemes/dot2/signed_data_writer.hpp"
#include "schemes/dot2/trust/lists/directory.hpp"
#include "schemes/dot2/trust/message_rules.hpp"

namespace v2xauth::dot2 {

namespace {

class Dot2Signer final : public scheme::Signer {
 public:
  explicit Dot2Signer(Credential credential)
      : credential_(std::move(credential)), certificate_(credential_.certificate) {}

  std::string_view scheme() const override { return "1609.2"; }
  std::string name() const override { return certificate_.name(); }

  void check_psid(uint64_t psid) const override { require(check_holds_psid(certificate_, psid)); }

  void check(const scheme::Message& message) const override {
    require(check_validity(certificate_, link::to_its_time(message.time.value_or(wall_now()))));
    scheme::check_payload_size(message, credential_.certificate.size());
    if (message.psid == link::psid::denm && !message.position)
      throw Error("receivers would refuse the message: a DENM must have a location");
    if (!message.has_headers) return;
    if (!link::service_of(message.psid).signs_geonetworking_headers())
      throw Error(fmt::format("messages of PSID {} have no GeoNetworking headers", message.psid));
    Reader in(message.payload);
    const link::GeoNetworkingPayload payload = link::read_geonetworking_payload(in);
    if (!in.ok()) require(in.refusal());
    require(check_btp_port(message.psid, payload.btp_port));
  }

 private:
  static void require(const std::optional<Refusal>& refusal) {
    if (refusal) throw Error("receivers would refuse the message: " + std::string(refusal->detail.text()));
  }

  void sign_checked(std::span<const scheme::Message> messages, std::vector<Bytes>& packets) override {
    for (const scheme::Message& message : messages) {
      const WallTime time = message.time.value_or(wall_now());
      packets.push_back(
          sign_message({.psid = message.psid,
                        .payload = signed_payload(message, time),
                        .generated = link::to_its_time(time),
                        .with_certificate = needs_certificate(message.psid, time),
                        .location = message.psid == link::psid::cam ? std::nullopt : message.position},
                       credential_));
    }
  }

  Bytes signed_payload(const scheme::Message& message, WallTime time) const {
    const link::Service& service = link::service_of(message.psid);
    if (!service.signs_geonetworking_headers() || message.has_headers)
      return {message.payload.begin(), message.payload.end()};
    const Station sender{.time = time,
                         .position = message.position.value_or(link::unknown_position),
                         .station_id = static_cast<uint32_t>(big_endian(certificate_.id()))};
    return single_hop_broadcast(sender, service.btp_ports[0], message.payload);
  }

  bool needs_certificate(uint64_t psid, WallTime time) {
    if (psid != link::psid::cam && psid != link::psid::bsm) return true;
    if (certificate_sent_ && time >= *certificate_sent_ &&
        time - *certificate_sent_ < std::chrono::seconds(1))
      return false;
    certificate_sent_ = time;
    return true;
  }

  Credential credential_;
  Certificate certificate_;
  std::optional<WallTime> certificate_sent_;
};

}  // namespace

Bytes load_certificate(const std::filesystem::path& file) {
  const trust::TrustFile content =
      trust::parse_trust_file(file, read_file(file, limits::trust_file_bytes), read_trust_item);
  if (content.certificates.size() == 1 && content.problem.empty())
    return wire::canonical_encoding(std::any_cast<wire::Certificate>(content.certificates[0].parsed));
  throw Error(file.string() + ": " +
              (content.problem.empty() ? "it must hold one certificate" : content.problem));
}

Credential load_credential(const std::filesystem::path& certificate_file,
                           const std::filesystem::path& key_file) {
  const SecretBytes pem = read_secret_text(key_file, limits::key_file_bytes);
  Bytes certificate = load_certificate(certificate_file);
  try {
    const crypto::SigningKey key = crypto::SigningKey::from_pem(pem);
    const std::optional<crypto::PublicKey> certified = Certificate(certificate).key();
    if (certified && certified != key.compressed_key())
      throw Error("it is not the key of " + certificate_file.string());
    return {key, std::move(certificate)};
  } catch (const Error& error) {
    throw Error(key_file.string() + ": " + error.what());
  }
}

std::unique_ptr<scheme::Signer> make_dot2_signer(Credential credential) {
  return std::make_unique<Dot2Signer>(std::move(credential));
}

}  // namespace v2xauth::dot2
