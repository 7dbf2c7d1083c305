#include "tools/traffic/keyed_road.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.hpp"
#include "link/services/services.hpp"
#include "schemes/keyed/hashchain/key_tree.hpp"
#include "schemes/keyed/key_files.hpp"
#include "verifier/schemes.hpp"

namespace v2xauth::traffic {

void check_carrier(std::string_view scheme, std::string_view carrier) {
  if (!is_keyed_scheme(scheme) && !carrier.empty())
    throw Error("--carrier is for the schemes rapid, hashchain and dkema");
}

std::string create_test_keys(const std::filesystem::path& directory, std::string_view scheme, WallTime start,
                             const std::optional<keyed::Schema>& schema) {
  using namespace std::chrono_literals;
  std::filesystem::create_directories(directory / "test-keys");
  const auto replace = [&](std::string_view ending, const keyed::KeyFile& key) {
    std::string name = fmt::format("test-keys/{}{}", scheme, ending);
    std::filesystem::remove(directory / name);
    create_key_file(directory / name, key);
    return name;
  };
  std::string verifying;
  if (scheme == "rapid") {
    const keyed::RapidPrivate key = keyed::new_rapid_key(crypto::rsa::key_bits[0], schema);
    replace(".key", key);
    verifying = replace(".pub", key.public_part);
  } else if (scheme == "hashchain") {
    const keyed::GroupAuthority authority = keyed::new_group({.start = keyed::to_compact_time(start - 1h),
                                                              .period_ms = 3'600'000,
                                                              .periods = 90 * 24,
                                                              .indices = 4},
                                                             16);
    replace("-authority.key", authority);
    verifying = replace(".key", enrol(authority, 0));
    std::filesystem::remove(keyed::default_update_file(directory / verifying));
  } else {
    verifying = replace(".key", keyed::new_dkema_key());
  }
  return fmt::format(
      "\n[memory]\n# All the vehicles may count as one signer.\nduplicate_entries_per_signer = 2097152\n"
      "\n[[key]]\nfile = \"{}\"\npsids = [{}]\n",
      verifying, fmt::join(schema ? schema->psids() : std::vector{link::psid::bsm, link::psid::cam}, ", "));
}

KeyedSenders::KeyedSenders(const std::filesystem::path& directory, std::string_view scheme) {
  const std::filesystem::path file = directory / fmt::format("test-keys/{}.key", scheme);
  if (!exists(file))
    throw Error(fmt::format("there is no {}; generate makes it with --scheme {}", file.string(), scheme));
  const keyed::KeyFile key = keyed::read_key_file(file);
  if (const auto* rapid = std::get_if<keyed::RapidPrivate>(&key)) schema_ = rapid->public_part.schema;
  if (const auto* member = std::get_if<keyed::GroupMember>(&key)) {
    const auto group = std::make_shared<keyed::Group>(*member);
    group->load_updates(keyed::default_update_file(file));
    group_ = group;
  } else {
    signers_.push_back(verifier::open_signer({file}));
  }
}

void KeyedSenders::prepare() {
  while (!group_ && signers_[0]->prepare_more()) {
  }
}

Bytes KeyedSenders::sign(size_t vehicle, const scheme::Message& message) {
  while (group_ && signers_.size() <= vehicle) signers_.push_back(keyed::make_hash_chain_signer(group_));
  return signers_[group_ ? vehicle : 0]->sign(message);
}

}  // namespace v2xauth::traffic
