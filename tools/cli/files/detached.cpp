#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "crypto/openssl/random.hpp"
#include "schemes/keyed/dkema/file_signature.hpp"
#include "schemes/keyed/key_files.hpp"
#include "schemes/keyed/key_ring.hpp"
#include "tools/cli/common/commands.hpp"
#include "tools/cli/common/flag_values.hpp"
#include "tools/cli/common/output.hpp"
#include "verifier/backends.hpp"

namespace v2xauth::cli {
namespace {

using keyed::FileSignature;

std::unique_ptr<crypto::dkema::Absorber> absorber_on(const std::string& driver) {
  const auto device = verifier::signing_device(driver);
  return device ? device->make_absorber() : std::make_unique<crypto::dkema::Absorber>();
}

std::optional<Refusal> judge(const VerifyOptions& options, const FileSignature& signature) {
  const app::Config config = app::load_config(options.config);
  keyed::KeyRing keys(config.keys);
  const auto* const entry = static_cast<const keyed::DkemaVerifyingKey*>(
      keys.find(keyed::DkemaSecret::scheme, big_endian(signature.name)));
  if (entry == nullptr)
    return Refusal{Outcome::unknown_signer, "no dkema key of this name is configured; give --key"};
  if (!entry->permits(signature.psid))
    return Refusal{Outcome::not_permitted,
                   Detail(fmt::format("the key may not speak for PSID {}", signature.psid))};
  const Secret32 tag = signature.tag_for(options.files[0], *entry->key, *absorber_on(config.backend));
  if (same_in_constant_time(tag.data(), signature.tag.data(), tag.size())) return std::nullopt;
  return Refusal{Outcome::bad_signature, "the file is not the one that was signed"};
}

}  // namespace

void sign_detached(const SignOptions& options) {
  if (options.files.size() != 1) throw Error("--detached signs one file at a time");
  const keyed::KeyFile file = keyed::read_key_file(options.key);
  const auto* const key = std::get_if<keyed::DkemaSecret>(&file);
  if (key == nullptr) refuse_kind(options.key, file, "--detached takes one from `v2xauth pki dkema`");
  FileSignature signature{.name = key->name,
                          .psid = static_cast<uint32_t>(psid_flag("--psid", options.psid)),
                          .time = keyed::to_compact_time(time_flag("--time", options.time)),
                          .nonce = crypto::random_array<crypto::dkema::Nonce>()};
  signature.tag =
      signature.tag_for(options.files[0], crypto::dkema::Key(key->secret), *absorber_on(options.gpu));
  print(signature.to_text());
}

int verify_detached(const VerifyOptions& options) {
  if (options.files.size() != 1) throw Error("--signature checks one file at a time");
  const FileSignature signature = FileSignature::read(options.signature.value());
  const std::optional<Refusal> refusal = judge(options, signature);
  const std::string_view outcome = name_of(refusal ? refusal->outcome : Outcome::verified);
  const std::string signed_at = to_iso8601(keyed::from_compact_time(signature.time));
  if (options.format.json) {
    nlohmann::ordered_json json = {
        {"origin", printable(options.files[0])}, {"scheme", "dkema"},      {"outcome", outcome},
        {"signer", to_hex(signature.name)},      {"psid", signature.psid}, {"generation_time", signed_at}};
    json[refusal ? "detail" : "proves"] = refusal ? refusal->detail.text() : "group";
    print(json.dump() + '\n');
  } else {
    print(fmt::format("{}: {}, key {}, PSID {}, {}\n", printable(options.files[0]), outcome,
                      to_hex(signature.name), signature.psid,
                      refusal ? std::string(refusal->detail.text()) : "signed at " + signed_at));
  }
  return refusal ? 1 : 0;
}

}  // namespace v2xauth::cli
