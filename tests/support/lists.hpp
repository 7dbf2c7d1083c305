#pragma once

#include "tests/support/harness.hpp"
#include "tools/traffic/list_writer.hpp"
#include "tools/traffic/writer.hpp"

namespace v2xauth::test {

/// Issued at noon, for a day.
inline dot2::wire::RevocationList empty_list(dot2::wire::RevocationList::Kind kind, uint16_t series = 1) {
  return {.kind = kind,
          .issued = link::to_its_time(noon),
          .next_update = link::to_its_time(noon + 24h),
          .series = series};
}

inline Bytes revoking(dot2::wire::RevocationList::Kind kind, const traffic::Credential& listed,
                      const traffic::Credential& signer) {
  const dot2::Certificate certificate(listed.certificate);
  dot2::wire::RevocationList list = empty_list(kind, certificate.fields().crl_series);
  list.ids = {crypto::bytes_of(listed.key.curve(), certificate.hash())
                  .last(kind == dot2::wire::RevocationList::Kind::etsi ? 8 : 10)};
  return traffic::sign_revocation_list(list, signer);
}

/// A trust directory with these files, which are named by their places.
inline verifier::LoadedTrust load(const std::vector<Bytes>& files,
                                  const verifier::TrustSettings& settings = {.now = noon}) {
  const TemporaryDirectory directory;
  for (size_t i = 0; i < files.size(); ++i) directory.write("file-" + std::to_string(i), files[i]);
  return verifier::load_trust_directory(directory.path(), settings);
}

/// The last loading of a directory that has held each of these sets of files in turn.
inline verifier::LoadedTrust load_in_turn(const std::vector<std::vector<Bytes>>& turns) {
  const TemporaryDirectory directory;
  verifier::LoadedTrust loaded;
  for (const std::vector<Bytes>& files : turns) {
    std::filesystem::remove_all(directory.path());
    std::filesystem::create_directory(directory.path());
    for (size_t i = 0; i < files.size(); ++i) directory.write("file-" + std::to_string(i), files[i]);
    loaded = verifier::load_trust_directory(directory.path(), {.now = noon, .copies = loaded.copies});
  }
  return loaded;
}

}  // namespace v2xauth::test
