#include "schemes/dot2/trust/certificate_store.hpp"

#include "base/format_detail.hpp"
#include "base/memory/prefetch.hpp"

namespace v2xauth::dot2 {

CertificatePtr CertificateStore::configure(const wire::Certificate& certificate,
                                           std::optional<WallTime> listed_until) {
  auto added = std::make_shared<Certificate>(wire::canonical_encoding(certificate));
  added->is_configured = true;
  added->is_anchor = certificate.self_signed();
  added->anchor_until = listed_until.value_or(WallTime::max());
  const CertificatePtr& kept = configured_.try_emplace(big_endian(added->id()), added).first->second;
  kept->anchor_until = std::max(kept->anchor_until, added->anchor_until);
  return kept;
}

void CertificateStore::adopt(CertificateStore loaded) {
  configured_ = std::move(loaded.configured_);
  revocations_.adopt(std::move(loaded.revocations_));
  ++epoch_;
}

CertificatePtr CertificateStore::make_heard(Bytes canonical) const {
  auto heard = std::make_shared<Certificate>(std::move(canonical));
  heard->epoch = epoch_;
  return heard;
}

CertificatePtr CertificateStore::remember(const wire::Certificate& certificate) {
  wire::write_canonical_encoding(certificate, canonical_);
  const HashedId8 id = hashed_id8(canonical_, certificate.key.curve);
  CertificatePtr known = find(id);
  if (known && same_bytes(known->fields().encoding, canonical_)) return known;

  CertificatePtr heard = make_heard(canonical_);
  // If two certificates share a HashedId8, the first keeps the id and the second serves only its own packet.
  if (!known) recent_.find_or_insert(big_endian(id), heard);
  return heard;
}

CertificatePtr CertificateStore::find_signer(const wire::SignedData& data) {
  if (!data.header.requested_certificate.empty()) {
    Reader in(data.header.requested_certificate);
    const wire::Certificate requested = wire::read_certificate(in);
    if (in.ok()) remember(requested);
  }
  if (!data.signer_digest.empty()) return find(data.signer_digest);
  CertificatePtr signer;
  for (const wire::Certificate& certificate : data.certificates) {
    CertificatePtr remembered = remember(certificate);
    if (!signer) signer = std::move(remembered);
  }
  return signer;
}

void CertificateStore::prove(const CertificatePtr& signer) {
  signer->is_proven = true;
  if (proven_.find(big_endian(signer->id())) != nullptr) return;
  if (const auto& linkage = signer->fields().linkage; linkage && linkage->period > period_in_use_)
    period_in_use_ = linkage->period;
  for (const CertificatePtr* link = &signer; *link; link = &(*link)->issuer) {
    if (!(*link)->is_configured) keep_proven(*link);
  }
}

void CertificateStore::keep_proven(const CertificatePtr& certificate) {
  const uint64_t id = big_endian(certificate->id());
  proven_.find_or_insert(id, certificate);
  if (certificate->fields().issuing.empty() || heard_authorities_.find(id) != nullptr) return;
  const ByteView canonical = certificate->fields().encoding;
  heard_authorities_.find_or_insert(id, {canonical.begin(), canonical.end()});
  ++heard_authority_changes_;
}

std::vector<Bytes> CertificateStore::heard_authorities() const {
  std::vector<Bytes> authorities;
  heard_authorities_.for_each([&](const Bytes& canonical) { authorities.push_back(canonical); });
  return authorities;
}

void CertificateStore::restore_authority(ByteView canonical) {
  Reader in(canonical);
  const wire::Certificate certificate = wire::read_certificate(in);
  if (in.ok()) keep_proven(make_heard(wire::canonical_encoding(certificate)));
}

std::vector<CertificatePtr> CertificateStore::revoked_signers() {
  std::vector<HashedId8> ids;
  proven_.for_each([&](const CertificatePtr& certificate) { ids.push_back(certificate->id()); });
  std::vector<CertificatePtr> revoked;
  for (const HashedId8& id : ids) {
    const CertificatePtr signer = find(id);
    if (link_to_anchor(signer)) continue;
    const std::optional<Refusal> refusal = revocations_.check(Chain(*signer), true);
    if (refusal && refusal->outcome == Outcome::revoked) revoked.push_back(signer);
  }
  return revoked;
}

CertificatePtr CertificateStore::find(ByteView id) {
  const uint64_t key = big_endian(id);
  if (const auto found = configured_.find(key); found != configured_.end()) return found->second;
  ++uses_;
  // Touch both caches, so that the LRU order of `recent_` does not depend on how far verification lags.
  CertificatePtr* recent = recent_.find(key);
  CertificatePtr* proven = proven_.find(key);
  CertificatePtr* found = proven != nullptr ? proven : recent;
  if (found == nullptr) return nullptr;
  prefetch(found->get(), sizeof(Certificate));
  if ((*found)->epoch != epoch_) {
    const ByteView canonical = (*found)->fields().encoding;
    CertificatePtr afresh = make_heard({canonical.begin(), canonical.end()});
    // The chain is checked again, but the signer keeps its priority, so that a flood cannot crowd it out.
    afresh->is_proven = (*found)->is_proven;
    *found = std::move(afresh);
  }
  return *found;
}

std::optional<crypto::PublicKey> CertificateStore::key_of(const Certificate& certificate) {
  if (certificate.key() || !certificate.fields().implicit) return certificate.key();
  const CertificatePtr issuer = find(certificate.fields().issuer);
  return issuer ? certificate.key_under(*issuer) : std::nullopt;
}

std::optional<Refusal> CertificateStore::find_path(const CertificatePtr& lowest) {
  Path& path = path_ = {lowest};
  while (!path.back()->is_anchor) {
    const Certificate& top = *path.back();
    const bool is_root = top.fields().self_signed();
    CertificatePtr issuer = is_root || top.issuer ? top.issuer : find(top.fields().issuer);
    if (!issuer) {
      const ByteView missing = is_root ? top.id() : top.fields().issuer;
      std::copy(missing.begin(), missing.end(), missing_issuer_.begin());
      return Refusal{Outcome::unknown_issuer,
                     format_detail("{} {} is not in the trust directory", is_root ? "root" : "issuer",
                                   hex_detail(missing).text())};
    }
    if (path.size() == limits::chain_length) {
      return Refusal{Outcome::unsupported,
                     format_detail("the chain has more than {} certificates", path.size())};
    }
    path.push_back(std::move(issuer));
  }
  return std::nullopt;
}

std::optional<Refusal> CertificateStore::link(const Path& path) {
  Chain chain;
  for (const CertificatePtr& certificate : path) chain.add(*certificate);
  if (auto refusal = check_links(chain)) return refusal;
  for (size_t depth = 0; depth + 1 < path.size(); ++depth) path[depth]->issuer = path[depth + 1];
  return std::nullopt;
}

std::optional<Refusal> CertificateStore::link_to_anchor(const CertificatePtr& certificate) {
  Certificate::CachedCheck& finding = certificate->links;
  if (finding.is_valid_for(1)) return finding.refusal();
  std::optional<Refusal> refusal = find_path(certificate);
  if (refusal && refusal->outcome == Outcome::unknown_issuer) return refusal;
  finding.set(1, refusal ? refusal : link(path_));
  return finding.refusal();
}

std::optional<Refusal> CertificateStore::link_to_configured(const CertificatePtr& certificate) {
  find_path(certificate);
  const auto is_heard = [](const CertificatePtr& link) { return !link->is_configured; };
  path_.erase(std::find_if(path_.begin() + 1, path_.end(), is_heard), path_.end());
  return link(path_);
}

size_t CertificateStore::anchor_count(WallTime time) const {
  size_t count = 0;
  for (const auto& [id, certificate] : configured_)
    count += certificate->is_anchor && time < certificate->anchor_until ? 1 : 0;
  return count;
}

}  // namespace v2xauth::dot2
