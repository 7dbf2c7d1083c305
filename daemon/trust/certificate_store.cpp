#include "trust/certificate_store.hpp"

#include <fmt/format.h>

namespace v2xauth::trust {

CertificatePtr CertificateStore::configure(const wire::Certificate& certificate) {
  auto added = std::make_shared<Certificate>(wire::canonical_encoding(certificate));
  added->is_anchor = certificate.self_signed();
  return configured_.try_emplace(big_endian(added->id()), added).first->second;
}

CertificatePtr CertificateStore::remember(const wire::Certificate& certificate) {
  Bytes canonical = wire::canonical_encoding(certificate);
  const HashedId8 id = hashed_id8(canonical, certificate.key.curve);
  CertificatePtr known = find(id);
  if (known && same_bytes(known->fields().encoding, canonical)) return known;
  auto heard = std::make_shared<Certificate>(std::move(canonical));
  // Two certificates can share 64 bits of hash. The first keeps the id; the second serves its own packet.
  if (!known) recent_.find_or_insert(big_endian(id), heard);
  return heard;
}

void CertificateStore::prove(const CertificatePtr& signer) {
  if (proven_.find(big_endian(signer->id())) != nullptr) return;
  for (const CertificatePtr* link = &signer; *link; link = &(*link)->issuer) {
    proven_.find_or_insert(big_endian((*link)->id()), *link);
  }
}

CertificatePtr CertificateStore::find(ByteView id) {
  const uint64_t key = big_endian(id);
  if (const auto found = configured_.find(key); found != configured_.end()) return found->second;
  ++uses_;
  // Both are asked, so that what stays recent does not depend on how far verification lags behind.
  const CertificatePtr* recent = recent_.find(key);
  if (const CertificatePtr* proven = proven_.find(key)) return *proven;
  return recent != nullptr ? *recent : nullptr;
}

std::optional<Refusal> CertificateStore::find_path(Chain& chain) {
  while (!chain.back()->is_anchor) {
    const Certificate& top = *chain.back();
    if (top.fields().self_signed()) {
      return Refusal{Outcome::unknown_issuer,
                     fmt::format("root {} is not in the trust directory", top.name())};
    }
    CertificatePtr issuer = top.issuer ? top.issuer : find(top.fields().issuer);
    if (!issuer) {
      return Refusal{Outcome::unknown_issuer,
                     fmt::format("issuer {} is not in the trust directory", to_hex(top.fields().issuer))};
    }
    if (chain.size() == limits::chain_length) {
      return Refusal{Outcome::unsupported,
                     fmt::format("the chain has more than {} certificates", chain.size())};
    }
    chain.push_back(std::move(issuer));
  }
  return std::nullopt;
}

std::optional<Refusal> CertificateStore::link_to_anchor(const CertificatePtr& certificate) {
  Certificate::Finding& finding = certificate->links;
  if (finding.known) return finding.refusal;
  Chain chain = {certificate};
  finding.refusal = find_path(chain);
  if (!finding.refusal) finding.refusal = check_links(chain);
  finding.known = !finding.refusal || finding.refusal->outcome != Outcome::unknown_issuer;
  if (finding.refusal) return finding.refusal;
  for (size_t link = 0; link + 1 < chain.size(); ++link) chain[link]->issuer = chain[link + 1];
  return std::nullopt;
}

size_t CertificateStore::anchor_count() const {
  size_t count = 0;
  for (const auto& [id, certificate] : configured_) count += certificate->is_anchor ? 1 : 0;
  return count;
}

}  // namespace v2xauth::trust
