#pragma once

#include "tests/support/harness.hpp"
#include "tools/traffic/list_writer.hpp"
#include "tools/traffic/writer.hpp"

namespace v2xauth::test {

/// Issued at noon, for a day.
inline wire::RevocationList empty_list(wire::RevocationList::Kind kind, uint16_t series = 1) {
  return {.kind = kind,
          .issued = wire::to_its_time(noon),
          .next_update = wire::to_its_time(noon + 24h),
          .series = series};
}

inline Bytes revoking(wire::RevocationList::Kind kind, const traffic::Credential& listed,
                      const traffic::Credential& signer) {
  const trust::Certificate certificate(listed.certificate);
  wire::RevocationList list = empty_list(kind, certificate.fields().crl_series);
  list.ids = {crypto::bytes_of(listed.key.curve(), certificate.hash())
                  .last(kind == wire::RevocationList::Kind::etsi ? 8 : 10)};
  return traffic::sign_revocation_list(list, signer);
}

/// A trust directory with these files, which are named by their places.
inline trust::LoadedTrust load(const std::vector<Bytes>& files,
                               const trust::TrustSettings& settings = {.now = noon}) {
  const TemporaryDirectory directory;
  for (size_t i = 0; i < files.size(); ++i) directory.write("file-" + std::to_string(i), files[i]);
  return trust::load_trust_directory(directory.path(), settings);
}

/// The last loading of a directory that has held each of these sets of files in turn.
inline trust::LoadedTrust load_in_turn(const std::vector<std::vector<Bytes>>& turns) {
  const TemporaryDirectory directory;
  trust::LoadedTrust loaded;
  for (const std::vector<Bytes>& files : turns) {
    std::filesystem::remove_all(directory.path());
    std::filesystem::create_directory(directory.path());
    for (size_t i = 0; i < files.size(); ++i) directory.write("file-" + std::to_string(i), files[i]);
    loaded = trust::load_trust_directory(directory.path(), {.now = noon, .copies = loaded.copies});
  }
  return loaded;
}

}  // namespace v2xauth::test
