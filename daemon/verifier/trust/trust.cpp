#include "verifier/trust/trust.hpp"

#include <fmt/format.h>

namespace v2xauth::verifier {

LoadedTrust load_trust(const Settings& settings, const TrustSettings& loading) {
  const std::filesystem::path& directory = settings.trust_directory;
  const char* const loss = settings.keys.empty() ? "no V2X message or router can be verified"
                                                 : "no certificate or key update can be verified";
  if (directory.empty()) {
    LoadedTrust nothing{.routers = send::RouterPaths(loading.has_deadlines)};
    nothing.store.revocations() = dot2::Revocations(loading.has_deadlines);
    // Keys need no trust directory, unless they take key updates, which are signed under certificates.
    const auto takes_updates = [](const keyed::KeySetting& key) { return key.update_psid.has_value(); };
    if (settings.keys.empty() || std::ranges::any_of(settings.keys, takes_updates))
      nothing.warnings.push_back(fmt::format("there is no trust directory, so {}; give --trust DIR", loss));
    return nothing;
  }
  LoadedTrust loaded = load_trust_directory(directory, loading);
  if (loaded.store.anchor_count(WallTime()) + loaded.routers.anchor_count() == 0)
    loaded.warnings.push_back(
        fmt::format("{} holds no self-signed certificate, so {}", directory.string(), loss));
  return loaded;
}

Trust::Trust(const Settings& settings, LoadedTrust loaded, keyed::KeyRing keys)
    : store_(settings.certificates), keys_(std::move(keys)) {
  store_.revocations() = dot2::Revocations(settings.is_live);
  adopt(std::move(loaded));
}

std::shared_ptr<Trust> read_trust(const Settings& settings, const Log& log) {
  keyed::KeyRing keys(settings.keys);
  LoadedTrust loaded = load_trust(settings, {.has_deadlines = settings.is_live});
  for (const std::string& warning : loaded.warnings) log(LogLevel::warning, warning);
  return std::make_shared<Trust>(settings, std::move(loaded), std::move(keys));
}

void Trust::adopt(LoadedTrust loaded) {
  store_.adopt(std::move(loaded.store));
  routers_.adopt(std::move(loaded.routers));
  copies_ = std::move(loaded.copies);
  anchors_ = std::move(loaded.anchors);
  expiries_ = std::move(loaded.expiries);
  list_count_ = loaded.list_count;
  ++loadings_;
}

TrustSettings Trust::settings_for_reload() const {
  return {.has_deadlines = true,
          .copies = copies_,
          .heard_authorities = store_.heard_authorities(),
          .anchors = anchors_,
          .period_in_use = store_.period_in_use()};
}

}  // namespace v2xauth::verifier
