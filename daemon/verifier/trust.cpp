#include "verifier/trust.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include "base/files.hpp"

namespace v2xauth::verifier {
namespace {

LoadedTrust load_once(std::vector<trust::FoundFile>& files, const TrustSettings& settings,
                      const std::set<Bytes32>* only_anchors) {
  LoadedTrust loaded{Stores(limits::default_certificates, settings.has_deadlines), {}};
  trust::Load load{files, settings, only_anchors, loaded};
  loaded.load(load);
  for (const trust::FoundFile& file : files) load.conclude(file);
  return loaded;
}

LoadedTrust load_files(std::vector<trust::FoundFile> files, const TrustSettings& settings) {
  LoadedTrust loaded = load_once(files, settings, nullptr);
  if (loaded.problems.empty()) return loaded;
  if (!settings.anchors) throw Error(fmt::format("{}", fmt::join(loaded.problems, "; ")));
  if (std::ranges::includes(*settings.anchors, loaded.anchors)) return loaded;
  return load_once(files, settings, &*settings.anchors);
}

}  // namespace

trust::TrustFile read_trust_file(const std::filesystem::path& path) {
  return trust::parse_trust_file(path, read_file(path, limits::trust_file_bytes), read_trust_item);
}

LoadedTrust load_trust_directory(const std::filesystem::path& directory, const TrustSettings& settings) {
  LoadedTrust loaded =
      load_files(trust::scan_trust_directory(directory, settings.copies, read_trust_item), settings);
  try {
    loaded.last_update = trust::UpdateRecord::read(directory);
  } catch (const Error& error) {
    loaded.warnings.emplace_back(error.what());
  }
  return loaded;
}

LoadedTrust load_trust_files(const std::map<std::string, Bytes>& contents, const TrustSettings& settings) {
  return load_files(trust::parse_trust_files(contents, read_trust_item), settings);
}

LoadedTrust load_trust(const Settings& settings, const TrustSettings& loading) {
  const std::filesystem::path& directory = settings.trust_directory;
  const char* const loss = settings.keys.empty() ? "no V2X message or router can be verified"
                                                 : "no certificate or key update can be verified";
  if (directory.empty()) {
    LoadedTrust nothing = load_files({}, loading);
    // Keys need no trust directory, unless they take key updates, which are signed under certificates.
    const auto takes_updates = [](const keyed::KeySetting& key) { return key.update_psid.has_value(); };
    if (settings.keys.empty() || std::ranges::any_of(settings.keys, takes_updates))
      nothing.warnings.push_back(fmt::format("there is no trust directory, so {}; give --trust DIR", loss));
    return nothing;
  }
  LoadedTrust loaded = load_trust_directory(directory, loading);
  if (loaded.anchor_count(WallTime()) == 0)
    loaded.warnings.push_back(
        fmt::format("{} holds no self-signed certificate, so {}", directory.string(), loss));
  return loaded;
}

Trust::Trust(const Settings& settings, LoadedTrust loaded, keyed::KeyRing keys)
    : stores_(settings.certificates, settings.is_live), keys_(std::move(keys)) {
  adopt(std::move(loaded));
}

std::shared_ptr<Trust> read_trust(const Settings& settings, const Log& log) {
  keyed::KeyRing keys(settings.keys);
  LoadedTrust loaded = load_trust(settings, {.has_deadlines = settings.is_live});
  for (const std::string& warning : loaded.warnings) log(LogLevel::warning, warning);
  return std::make_shared<Trust>(settings, std::move(loaded), std::move(keys));
}

void Trust::adopt(LoadedTrust loaded) {
  stores_.adopt(std::move(static_cast<Stores&>(loaded)));
  findings_ = std::move(static_cast<trust::Findings&>(loaded));
  ++loadings_;
}

TrustSettings Trust::settings_for_reload() const {
  TrustSettings settings{.has_deadlines = true, .copies = findings_.copies, .anchors = findings_.anchors};
  stores_.prepare_reload(settings);
  return settings;
}

}  // namespace v2xauth::verifier
