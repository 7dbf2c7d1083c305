#include "scheme/signer.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "schemes/dot2/signer.hpp"
#include "schemes/keyed/key_files.hpp"
#include "schemes/keyed/mac_signers.hpp"
#include "schemes/keyed/rapid/signer.hpp"

namespace v2xauth::scheme {

namespace {

std::shared_ptr<const keyed::Group> group_of(const keyed::GroupMember& member, const SignerFiles& files,
                                             keyed::KeyRing* ring) {
  if (const auto* const known = ring != nullptr ? ring->group(member.terms.name()) : nullptr) {
    if (known->group->member_number() == member.number &&
        (files.updates.empty() || files.updates == known->setting.update_file))
      return known->group;
    throw Error(
        fmt::format("{} signs and {} verifies in one group, so they must be one member, with one update_file",
                    files.key.string(), known->setting.file.string()));
  }
  const auto group = std::make_shared<keyed::Group>(member);
  if (!files.updates.empty() && !exists(files.updates))
    throw Error(files.updates.string() + " does not exist");
  group->load_updates(files.updates.empty() ? keyed::default_update_file(files.key) : files.updates);
  return group;
}

}  // namespace

std::vector<Bytes> Signer::sign(std::span<const Message> messages) {
  for (const Message& message : messages) {
    check_psid(message.psid);
    check(message);
  }
  std::vector<Bytes> packets;
  packets.reserve(messages.size());
  sign_checked(messages, packets);
  return packets;
}

void check_payload_size(const Message& message, size_t certificate_bytes) {
  const size_t room =
      limits::signed_payload_bytes - std::min(limits::signed_payload_bytes, certificate_bytes);
  if (message.payload.size() <= room) return;
  throw Error(
      fmt::format("the payload has {} bytes, and a packet holds at most {}", message.payload.size(), room));
}

void check_compact(const Message& message) {
  if (message.psid > UINT32_MAX)
    throw Error(fmt::format("PSID {} does not fit the envelope's 32 bits", message.psid));
  if (message.position || message.has_headers)
    throw Error("only IEEE 1609.2 messages have a position or GeoNetworking headers");
  if (compact_time_of(message) >= keyed::compact_time_limit)
    throw Error("the time is too late for the envelope");
  check_payload_size(message, 0);
}

std::unique_ptr<Signer> open_signer(const SignerFiles& files, const SignerOptions& options) {
  const SecretBytes text = read_secret_text(files.key, limits::key_file_bytes);
  if (!keyed::is_key_text(text)) {
    if (files.certificate.empty()) {
      throw Error(
          files.key.string() +
          " is not a key file of `v2xauth pki rapid`, `member` or `dkema`; an IEEE 1609.2 key needs its "
          "certificate too");
    }
    require_private(files.key);
    return dot2::make_dot2_signer(dot2::load_credential(files.certificate, files.key, text));
  }
  const keyed::KeyFile key = keyed::parse_key_file(files.key, text);
  if (!files.certificate.empty())
    refuse_kind(files.key, key, "only an IEEE 1609.2 key goes with a certificate");
  if (const auto* member = std::get_if<keyed::GroupMember>(&key))
    return keyed::make_hash_chain_signer(group_of(*member, files, options.ring));
  if (!files.updates.empty())
    refuse_kind(files.key, key, "only a member of a hash chain's group has updates");
  if (const auto* rapid = std::get_if<keyed::RapidPrivate>(&key))
    return std::make_unique<keyed::RapidSigner>(*rapid, options);
  if (const auto* dkema = std::get_if<keyed::DkemaSecret>(&key)) return keyed::make_dkema_signer(*dkema);
  refuse_kind(files.key, key,
              std::holds_alternative<keyed::RapidPublic>(key)
                  ? "signing takes its private half, the .key file"
                  : "signing takes one from `v2xauth pki member`");
}

}  // namespace v2xauth::scheme
