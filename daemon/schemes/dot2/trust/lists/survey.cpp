#include "schemes/dot2/trust/lists/survey.hpp"

#include "crypto/hash/hash.hpp"

namespace v2xauth::dot2 {

std::array<Bytes, 2> wide_hashes(ByteView data) {
  std::array<Bytes, 2> hashes = {Bytes(), Bytes(wire::elector_hash_bytes - sizeof(Bytes32))};
  append(hashes[0], crypto::sha384(data));
  append(hashes[1], crypto::sha256(data));
  return hashes;
}

void CarriedCertificates::add(const wire::Certificate& certificate) {
  if (!certificate.self_signed()) return;
  for (const Bytes& hash : wide_hashes(wire::canonical_encoding(certificate))) {
    by_hash_.emplace(hash, certificate);
    by_hash_.emplace(Bytes(hash.end() - wire::root_hash_bytes, hash.end()), certificate);
  }
}

const wire::Certificate* CarriedCertificates::find(ByteView hash) const {
  const auto found = by_hash_.find(Bytes(hash.begin(), hash.end()));
  return found != by_hash_.end() ? &found->second : nullptr;
}

const Manager* Survey::find_manager(ByteView id) const {
  const auto found =
      std::ranges::find_if(managers, [&](const Manager& manager) { return same_bytes(manager.id(), id); });
  return found != managers.end() ? &*found : nullptr;
}

bool Survey::is_retired(const Certificate& anchor) const {
  const auto succeeds = [&](const Manager& manager) { return manager.predecessors.contains(anchor.id()); };
  if (std::ranges::any_of(managers, succeeds)) return true;
  const std::array hashes = wide_hashes(anchor.fields().encoding);
  const auto has_it = [&](const Electorate& electorate) {
    return std::ranges::find_first_of(electorate.electors, hashes) != electorate.electors.end();
  };
  return has_it(first_electorate) && !series.empty() &&
         std::ranges::none_of(series, [&](const auto& entry) { return has_it(entry.second.next); });
}

}  // namespace v2xauth::dot2
