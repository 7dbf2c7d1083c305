#include "app/trust_keeper.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/error.hpp"

namespace v2xauth::app {
namespace {

void log_update(const keyed::KeyRing::Membership& member, uint32_t generation) {
  const keyed::Group& group = *member.group;
  if (group.find(generation) != nullptr) {
    io::log::info(fmt::format("group {:08x} has a new chain, generation {}", group.number(), generation));
  } else {
    io::log::warning(
        fmt::format("generation {} of group {:08x} has so far brought no key for {}; is it revoked?",
                    generation, group.number(), member.setting.file.string()));
  }
}

}  // namespace

verifier::LoadedTrust load_trust(const Config& config, const verifier::TrustSettings& settings) {
  const std::filesystem::path& directory = config.trust_directory;
  const char* const loss = config.keys.empty() ? "no V2X message or router can be verified"
                                               : "no certificate or key update can be verified";
  if (directory.empty()) {
    verifier::LoadedTrust nothing{.routers = send::RouterPaths(settings.has_deadlines)};
    nothing.store.revocations() = dot2::Revocations(settings.has_deadlines);
    // Keys stand in for a trust directory, unless certificates are to update them.
    const auto takes_updates = [](const keyed::KeySetting& key) { return key.update_psid.has_value(); };
    if (config.keys.empty() || std::ranges::any_of(config.keys, takes_updates))
      nothing.warnings.push_back(fmt::format("there is no trust directory, so {}; give --trust DIR", loss));
    return nothing;
  }
  verifier::LoadedTrust loaded = verifier::load_trust_directory(directory, settings);
  if (loaded.store.anchor_count(WallTime()) + loaded.routers.anchor_count() == 0)
    loaded.warnings.push_back(
        fmt::format("{} holds no self-signed certificate, so {}", directory.string(), loss));
  return loaded;
}

void require_room_for_updates(const keyed::KeySetting& key) {
  if (key.update_file.empty()) return;
  const std::filesystem::path directory = absolute(key.update_file).parent_path();
  if (access(directory.c_str(), W_OK) != 0)
    throw_errno("set update_file to a place where key updates can be kept; cannot write in " +
                directory.string());
}

TrustKeeper::TrustKeeper(const Config& config, bool has_deadlines, verifier::LoadedTrust loaded,
                         keyed::KeyRing keys)
    : store_(config.certificates), keys_(std::move(keys)) {
  store_.revocations() = dot2::Revocations(has_deadlines);
  adopt(std::move(loaded));
}

TrustKeeper::TrustKeeper(const Config& config, bool has_deadlines)
    : TrustKeeper(config, has_deadlines, {}, keyed::KeyRing(config.keys)) {
  verifier::LoadedTrust loaded = load_trust(config, {.has_deadlines = has_deadlines});
  for (const std::string& warning : loaded.warnings) io::log::warning(warning);
  adopt(std::move(loaded));
}

void TrustKeeper::adopt(verifier::LoadedTrust loaded) {
  store_.adopt(std::move(loaded.store));
  routers_.adopt(std::move(loaded.routers));
  copies_ = std::move(loaded.copies);
  anchors_ = std::move(loaded.anchors);
  expiries_ = std::move(loaded.expiries);
  list_count_ = loaded.list_count;
  ++loadings_;
}

verifier::TrustSettings TrustKeeper::settings_for_reload() const {
  return {.has_deadlines = true,
          .copies = copies_,
          .heard_authorities = store_.heard_authorities(),
          .anchors = anchors_,
          .period_in_use = store_.period_in_use()};
}

void TrustKeeper::report_key_updates() {
  keys_.on_update = [this](const keyed::KeyRing::Membership& member, uint32_t generation,
                           keyed::Group::Taking taking) {
    if (taking == keyed::Group::Taking::changed) {
      log_update(member, generation);
      on_key_update(member);
    }
    if (taking != keyed::Group::Taking::conflicting) return;
    conflict_log_.write(io::log::Level::warning, [&] {
      return fmt::format(
          "group {:08x} has two chains of generation {}, and keeps the first; rekey from that one's "
          "authority",
          member.group->number(), generation);
    });
  };
}

}  // namespace v2xauth::app
