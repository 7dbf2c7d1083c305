#include "api/boundary.hpp"
#include "verifier/schemes.hpp"

using namespace v2xauth;
using api::required;

struct v2xauth_signer {
  std::shared_ptr<scheme::Signer> signer;
  Bytes latest_packet;
};

v2xauth_error* v2xauth_signer_new(const char* key_file, const char* certificate_file, const char* update_file,
                                  v2xauth_signer** signer) {
  return api::guarded([&] {
    v2xauth_signer*& result = api::cleared(signer);
    auto made = std::make_unique<v2xauth_signer>();
    made->signer = verifier::open_signer({.key = required(key_file, "the key file"),
                                          .certificate = certificate_file != nullptr ? certificate_file : "",
                                          .updates = update_file != nullptr ? update_file : ""});
    result = made.release();
  });
}

void v2xauth_signer_free(v2xauth_signer* signer) { delete signer; }

v2xauth_error* v2xauth_sign_sized(v2xauth_signer* signer, const v2xauth_message* message, size_t message_size,
                                  int64_t time, v2xauth_bytes* packet) {
  constexpr size_t first_size = offsetof(v2xauth_message, longitude) + sizeof(double);
  return api::guarded([&] {
    *required(packet, "the place for the packet") = {};
    const auto given =
        api::read_sized<v2xauth_message>(required(message, "the message"), message_size, first_size);
    scheme::Message checked{.psid = given.psid,
                            .payload = api::view_of(given.payload, "the payload's data"),
                            .time = api::checked_time(time),
                            .has_headers = given.has_headers,
                            .elevation = given.elevation,
                            .radius = given.radius,
                            .attaches_certificate = given.attach_certificate};
    if (given.expiry_time != 0) checked.expiry = api::checked_time(given.expiry_time);
    if (given.content_check != nullptr) checked.content_check = api::checked_depth(given.content_check);
    if (given.has_position) checked.position = api::checked_position(given.latitude, given.longitude);
    signer->latest_packet = required(signer, "the signer")->signer->sign(checked);
    *packet = {signer->latest_packet.data(), signer->latest_packet.size()};
  });
}
