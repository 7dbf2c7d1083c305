#include "schemes/dot2/sending/peer_requests.hpp"

#include "link/writer.hpp"
#include "schemes/dot2/wire/signed_data.hpp"

namespace v2xauth::dot2 {
namespace {

/// Every addition to a CAM costs air time, so each kind is bounded. Anyone can pose as a stranger, so
/// strangers get only a part of what well-signed CAMs can bring about.
constexpr size_t ids_in_a_request = 8;
constexpr unsigned extra_certificates_a_second = 5;
constexpr unsigned of_those_for_strangers = 2;
constexpr unsigned answers_a_second = 2;
/// After this long, a sender has attached its certificate anyway, or has asked again.
constexpr std::chrono::seconds patience{1};

uint32_t short_id(ByteView id) { return static_cast<uint32_t>(big_endian(id.last(wire::hashed_id3_bytes))); }

}  // namespace

void PeerRequests::note(std::vector<Noted>& list, ShortId id, SteadyTime now) {
  forget(list, id);
  if (list.size() == ids_in_a_request) list.erase(list.begin());
  list.push_back({id, now});
}

void PeerRequests::forget(std::vector<Noted>& list, ShortId id) {
  std::erase_if(list, [&](const Noted& noted) { return noted.id == id; });
}

void PeerRequests::set_authorities(const std::vector<CertificatePtr>& authorities) {
  const std::scoped_lock lock(mutex_);
  authorities_.clear();
  for (const CertificatePtr& authority : authorities) {
    const wire::Certificate& fields = authority->fields();
    authorities_[short_id(authority->id())] = {{fields.encoding.begin(), fields.encoding.end()},
                                               fields.validity};
  }
}

void PeerRequests::hear(const scheme::Record& record, SteadyTime now) {
  if (record.signer.size() != wire::hashed_id8_bytes) return;
  const std::scoped_lock lock(mutex_);
  ++heard_;
  if (record.outcome == Outcome::unknown_signer) {
    note(lacking_, short_id(record.signer), now);
    last_stranger_ = heard_;
  } else if (record.outcome == Outcome::unknown_issuer && !record.missing_issuer.empty()) {
    forget(lacking_, short_id(record.signer));
    note(lacking_, short_id(record.missing_issuer), now);
  } else if (record.outcome == Outcome::verified) {
    forget(lacking_, short_id(record.signer));
    if (!record.issuer.empty()) forget(lacking_, short_id(record.issuer));
    if (!std::exchange(neighbours_.find_or_insert(big_endian(record.signer), false), true))
      last_new_neighbour_ = heard_;
    take_requests(record, now);
  }
}

void PeerRequests::take_requests(const scheme::Record& record, SteadyTime now) {
  Reader packet(record.signed_bytes);
  const wire::HeaderInfo header = wire::read_signed_data(packet).header;
  if (Reader answer(header.requested_certificate); !answer.rest().empty()) {
    const wire::Certificate authority = wire::read_certificate(answer);
    if (answer.ok()) forget(to_hand_on_, short_id(id_of(authority)));
  }
  if (header.inline_request.empty()) return;
  Reader in(header.inline_request);
  const uint64_t count = std::min<uint64_t>(wire::coer::read_unsigned(in), 4 * ids_in_a_request);
  for (uint64_t i = 0; i < count && in.rest().size() >= wire::hashed_id3_bytes; ++i) {
    const ShortId id = short_id(in.take(wire::hashed_id3_bytes));
    last_request_for_.find_or_insert(id, 0) = heard_;
    if (authorities_.contains(id)) note(to_hand_on_, id, now);
  }
}

PeerRequests::ForCam PeerRequests::for_next_cam(const HashedId8& own, bool is_due, Progress& progress,
                                                SteadyTime now) {
  const std::scoped_lock lock(mutex_);
  const uint64_t* const request = last_request_for_.peek(short_id(own));
  const bool is_wanted =
      std::max(last_new_neighbour_, request != nullptr ? *request : 0) > progress.certificate_sent;
  const unsigned most = is_wanted                                    ? extra_certificates_a_second
                        : last_stranger_ > progress.certificate_sent ? of_those_for_strangers
                                                                     : 0;
  ForCam cam{.attaches_certificate = is_due || progress.extra_certificates.take(now, most)};
  if (cam.attaches_certificate) progress.certificate_sent = heard_;

  for (auto* list : {&lacking_, &to_hand_on_})
    std::erase_if(*list, [&](const Noted& noted) { return now - noted.time > patience; });
  // A request that goes unanswered is made again, since the next CAM of that signer is unknown too.
  link::Writer ids;
  for (const Noted& noted : std::exchange(lacking_, {})) ids.number(noted.id, wire::hashed_id3_bytes);
  cam.inline_request = ids.bytes();

  if (cam.attaches_certificate || to_hand_on_.empty() || !answers_.take(now, answers_a_second)) return cam;
  const auto authority = authorities_.find(to_hand_on_.front().id);
  to_hand_on_.erase(to_hand_on_.begin());
  if (authority != authorities_.end() && authority->second.validity.contains(link::to_its_time(wall_now())))
    cam.requested_certificate = authority->second.encoding;
  return cam;
}

}  // namespace v2xauth::dot2
