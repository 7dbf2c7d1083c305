#include "schemes/dot2/sending/signer.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "crypto/openssl/backend.hpp"
#include "link/geonetworking.hpp"
#include "link/services/message_type.hpp"
#include "schemes/dot2/message.hpp"
#include "schemes/dot2/sending/geonetworking_headers.hpp"
#include "schemes/dot2/sending/signed_data_writer.hpp"
#include "schemes/dot2/trust/message_jobs.hpp"
#include "schemes/dot2/trust/message_rules.hpp"

namespace v2xauth::dot2 {
namespace {

/// What the signers of one station share. Only the thread that signs uses it.
struct Sender {
  scheme::Policy policy;
  Settings settings;
  std::shared_ptr<PeerRequests> peers;
  link::Atlas atlas;
};

class Dot2Signer final : public scheme::Signer {
 public:
  Dot2Signer(Credential credential, std::shared_ptr<Sender> sender)
      : credential_(std::move(credential)),
        certificate_(credential_.certificate),
        sender_(std::move(sender)) {}

  std::string_view scheme() const override { return "1609.2"; }
  std::string name() const override { return name_; }
  ByteView certificate() const override { return credential_.certificate; }
  scheme::SigningPeriod period() const override { return period_; }
  void start_afresh() override { certificate_sent_.clear(); }

  /// Tries a token's key, so that a mistake is logged before the first request.
  bool prepare_more() override {
    if (credential_.key.is_in_token()) signed_packet({});
    return false;
  }

  void check_psid(uint64_t psid) const override { require(check_holds_psid(certificate_, psid)); }

  /// Puts a draft of the packet through the verifier's own checks.
  void check(const scheme::Message& message) const override {
    scheme::check_payload_size(message, credential_.certificate.size());
    const Bytes draft = draft_message(spec_of(message, message.time.value_or(wall_now())), credential_);
    Reader in(draft);
    const wire::SignedData data = wire::read_signed_data(in);
    require(in.refusal());
    scheme::Packet packet;
    Dot2Message judged(data, packet);
    require(judged.fault());

    std::optional<scheme::Policy> own_depth;
    if (message.content_check)
      own_depth.emplace(sender_->policy).content_checks[message.psid] = *message.content_check;
    const std::optional<Refusal> refusal = judged.check_with_chain(
        Chain(certificate_), own_depth ? *own_depth : sender_->policy, sender_->settings, &sender_->atlas);
    // Where a message has no position, each receiver decides by its own.
    if (packet.record.region != Containment::unknown) require(refusal);
  }

 private:
  static void require(const std::optional<Refusal>& refusal) {
    if (refusal) throw Error("receivers would refuse the message: " + std::string(refusal->detail.text()));
  }

  /// All of the packet that does not depend on what has been sent and heard.
  MessageSpec spec_of(const scheme::Message& message, WallTime time) const {
    const link::Service& service = link::service_of(message.psid);
    if (message.expiry && !service.may_have_expiry())
      throw Error(fmt::format("messages of PSID {} have no expiry time", message.psid));
    if (!(message.elevation >= -409.5 && message.elevation <= 6143.9))
      throw Error("an elevation is from -409.5 to 6143.9 m");
    if (message.radius > UINT16_MAX) throw Error("a radius is 65535 m at most");
    if (message.has_headers && !service.signs_geonetworking_headers())
      throw Error(fmt::format("messages of PSID {} have no GeoNetworking headers", message.psid));

    MessageSpec spec{.psid = message.psid,
                     .payload = {message.payload.begin(), message.payload.end()},
                     .generated = link::to_its_time(time),
                     .elevation = message.elevation};
    if (message.expiry) spec.expiry = link::to_its_time(*message.expiry);
    if (service.may_have_location()) spec.location = message.position;
    if (!service.signs_geonetworking_headers()) return spec;

    Reader headers(message.payload);
    std::optional<link::Position> source =
        message.has_headers ? link::read_geonetworking_payload(headers).source_position : message.position;
    require(headers.refusal());
    if (!source && message.psid == link::psid::cam) source = link::cam_position(message.payload);
    if (!source) source = sender_->policy.site.position;
    const bool is_denm = service.profile == link::Service::Profile::denm;
    if (is_denm && !spec.location) spec.location = source;
    if (is_denm && !spec.location)
      throw Error("receivers would refuse the message: a DENM must have a location");
    if (message.has_headers) return spec;
    // GeoNetworking has no value for an unknown position, and strict receivers refuse one that is out of
    // range.
    if (!source)
      throw Error("GeoNetworking needs the sender's position; give a location, or set site.position");

    constexpr uint32_t usual_radius = 1000;
    const Station station{time, *source, static_cast<uint32_t>(big_endian(certificate_.id()))};
    spec.payload =
        is_denm
            ? geobroadcast(station, static_cast<uint16_t>(message.radius > 0 ? message.radius : usual_radius),
                           static_cast<uint16_t>(next_sequence(time)), service.btp_ports[0], message.payload)
            : single_hop_broadcast(station, service.btp_ports[0], message.payload);
    return spec;
  }

  /// GeoNetworking's sequence number follows the clock, so that a restart does not repeat the latest ones.
  uint64_t next_sequence(WallTime time) const {
    return std::max(sequence_ + 1, link::to_its_time(time) / 100'000);
  }

  bool is_certificate_due(uint64_t psid, WallTime time) const {
    const auto sent = certificate_sent_.find(psid);
    return sent == certificate_sent_.end() || time < sent->second ||
           time - sent->second >= link::service_of(psid).certificate_interval();
  }

  void sign_checked(std::span<const scheme::Message> messages, std::vector<Bytes>& packets) override {
    for (const scheme::Message& message : messages) {
      const WallTime time = message.time.value_or(wall_now());
      MessageSpec spec = spec_of(message, time);
      spec.with_certificate = message.attaches_certificate || is_certificate_due(message.psid, time);
      if (message.psid == link::psid::cam && sender_->peers) {
        PeerRequests::ForCam cam =
            sender_->peers->for_next_cam(certificate_.id(), spec.with_certificate, progress_, steady_now());
        spec.with_certificate = cam.attaches_certificate;
        spec.inline_request = std::move(cam.inline_request);
        if (spec.payload.size() + cam.requested_certificate.size() <= limits::signed_payload_bytes)
          spec.requested_certificate = std::move(cam.requested_certificate);
      }
      packets.push_back(signed_packet(spec));
      if (spec.with_certificate) certificate_sent_[message.psid] = time;
      if (message.psid == link::psid::denm) sequence_ = next_sequence(time);
    }
  }

  /// A token can be swapped at any time, so each of its signatures is checked.
  Bytes signed_packet(const MessageSpec& spec) const {
    Bytes packet = sign_message(spec, credential_);
    if (!credential_.key.is_in_token() || !credential_.certified_key) return packet;
    Reader in(packet);
    std::array verdict{crypto::Verdict::unchecked};
    crypto::make_openssl_backend()->verify(
        std::array{message_job(wire::read_signed_data(in), certificate_, *credential_.certified_key)},
        verdict);
    if (verdict[0] != crypto::Verdict::valid)
      throw Error("the token's key is not that of certificate " + name_);
    return packet;
  }

  Credential credential_;
  /// A Chain can cache results in its certificates.
  mutable Certificate certificate_;
  std::string name_ = certificate_.name();
  scheme::SigningPeriod period_{link::to_wall_time(certificate_.fields().validity.start),
                                link::to_wall_time(certificate_.fields().validity.end)};
  std::shared_ptr<Sender> sender_;
  /// By PSID, of which the certificate holds only a few.
  std::map<uint64_t, WallTime> certificate_sent_;
  PeerRequests::Progress progress_;
  uint64_t sequence_ = 0;
};

}  // namespace

std::vector<std::shared_ptr<scheme::Signer>> make_signers(std::vector<Credential> credentials,
                                                          const SignerOptions& options) {
  const auto sender = std::make_shared<Sender>(Sender{options.policy, options.settings, options.peers, {}});
  sender->policy.clock = {JudgingClock::Kind::message};
  std::vector<std::shared_ptr<scheme::Signer>> signers;
  signers.reserve(credentials.size());
  for (Credential& credential : credentials)
    signers.push_back(std::make_shared<Dot2Signer>(std::move(credential), sender));
  return signers;
}

Credential token_credential(const scheme::SignerFiles& files, const SignerOptions& options) {
  if (!options.open_token) throw Error("a key in a token is for the daemon and for `v2xauth sign`");
  const std::shared_ptr<crypto::TokenKey> token = options.open_token(files.key);
  if (files.certificate.empty()) throw Error("a key in a token needs its certificate");
  const Bytes certificate = load_certificate(files.certificate);
  // An implicit certificate does not name its curve, so that is known only with its issuer.
  const Credential first =
      make_credential(certificate, {Certificate(certificate).fields().key.curve, token}, options.find_issuer);
  return {{first.certified_key ? first.certified_key->curve : first.key.curve(), token},
          certificate,
          first.certified_key};
}

}  // namespace v2xauth::dot2
