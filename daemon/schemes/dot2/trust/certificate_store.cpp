#include "schemes/dot2/trust/certificate_store.hpp"

#include <filesystem>
#include <utility>

#include "base/format_detail.hpp"
#include "base/memory/prefetch.hpp"

namespace v2xauth::dot2 {

void SignerName::read_from(const wire::SignedData& data) {
  canonical.clear();
  id = {};
  std::ranges::copy(data.signer_digest, id.begin());
  offers_certificates = !data.header.requested_certificate.empty();
  if (data.certificates.empty()) return;
  const auto attached = data.certificates.begin();
  const wire::Certificate& signer = *attached;
  wire::write_canonical_encoding(signer, canonical);
  id = hashed_id8(canonical, signer.key.curve);
  offers_certificates = offers_certificates || !signer.issuing.empty() ||
                        signer.encoding.size() < data.certificates.encoding().size();
}

CertificateStore::CertificateStore(size_t recent_capacity, size_t proven_capacity)
    : shared_(std::make_shared<Shared>(recent_capacity)),
      recent_capacity_(recent_capacity),
      proven_capacity_(proven_capacity),
      proven_(proven_capacity),
      recent_(recent_capacity) {}

CertificateStore CertificateStore::make_partition(size_t count) const {
  CertificateStore partition(recent_capacity_ / count, proven_capacity_ / count);
  partition.shared_ = shared_;
  partition.is_partition_ = true;
  return partition;
}

CertificatePtr CertificateStore::configure(const wire::Certificate& certificate, AnchorPeriod anchored) {
  auto added = std::make_shared<Certificate>(wire::canonical_encoding(certificate));
  added->is_configured = true;
  added->is_anchor = certificate.self_signed();
  added->anchored = anchored;
  const CertificatePtr& kept = shared_->configured.try_emplace(big_endian(added->id()), added).first->second;
  kept->anchored = {std::min(kept->anchored.from, anchored.from),
                    std::max(kept->anchored.until, anchored.until)};
  return kept;
}

void CertificateStore::note_file_of(const wire::Certificate& certificate, const std::string& file) {
  const HashedId8 as_stored = hashed_id8(certificate.encoding, certificate.key.curve);
  if (as_stored != id_of(certificate)) shared_->misnamed[as_stored] = std::filesystem::path(file).filename();
}

const std::string* CertificateStore::file_of_misnamed(const HashedId8& id) const {
  const auto found = shared_->misnamed.find(id);
  return found != shared_->misnamed.end() ? &found->second : nullptr;
}

void CertificateStore::adopt(CertificateStore loaded) {
  shared_->misnamed = std::move(loaded.shared_->misnamed);
  shared_->configured = std::move(loaded.shared_->configured);
  revocations().adopt(std::move(loaded.revocations()));
  ++shared_->epoch;
}

CertificatePtr CertificateStore::make_heard(ByteView canonical) const {
  auto heard = std::make_shared<Certificate>(Bytes(canonical.begin(), canonical.end()));
  heard->epoch = shared_->epoch;
  return heard;
}

CertificatePtr CertificateStore::remember(const wire::Certificate& certificate) {
  wire::write_canonical_encoding(certificate, canonical_);
  return remember(canonical_, hashed_id8(canonical_, certificate.key.curve));
}

CertificatePtr CertificateStore::remember(ByteView canonical, const HashedId8& id) {
  CertificatePtr known = find(id);
  if (known && same_bytes(known->fields().encoding, canonical)) return known;

  CertificatePtr heard = make_heard(canonical);
  // If two certificates share a HashedId8, the first keeps the id and the second serves only its own packet.
  if (!known) recent_.find_or_insert(big_endian(id), heard);
  return heard;
}

void CertificateStore::offer(const wire::Certificate& certificate) {
  wire::write_canonical_encoding(certificate, canonical_);
  const uint64_t id = big_endian(hashed_id8(canonical_, certificate.key.curve));
  if (shared_->offered.find(id) == nullptr) shared_->offered.find_or_insert(id, canonical_);
}

CertificatePtr CertificateStore::find_signer(const wire::SignedData& data, const SignerName& name) {
  if (name.offers_certificates) {
    Reader in(data.header.requested_certificate);
    const wire::Certificate requested = wire::read_certificate(in);
    if (in.ok()) offer(requested);
    bool is_signer = true;
    for (const wire::Certificate& attached : data.certificates) {
      if (!std::exchange(is_signer, false) || !attached.issuing.empty()) offer(attached);
    }
  }
  if (!name.canonical.empty()) return remember(name.canonical, name.id);
  return data.signer_digest.empty() ? nullptr : find(name.id);
}

CertificatePtr CertificateStore::find_signer(const wire::SignedData& data) {
  SignerName name;
  name.read_from(data);
  return find_signer(data, name);
}

bool CertificateStore::has_new_authority(const Chain& chain) const {
  return std::ranges::any_of(chain, [&](const Certificate* link) {
    return !link->is_configured && !link->fields().issuing.empty() &&
           shared_->heard_authorities.peek(big_endian(link->id())) == nullptr;
  });
}

void CertificateStore::prove(const CertificatePtr& signer, bool adds_authorities) {
  signer->is_proven = true;
  if (proven_.find(big_endian(signer->id())) != nullptr) return;
  if (const auto& linkage = signer->fields().linkage) {
    unsigned latest = shared_->period_in_use;
    while (linkage->period > latest &&
           !shared_->period_in_use.compare_exchange_weak(latest, linkage->period)) {
    }
  }
  for (const CertificatePtr* link = &signer; *link; link = &(*link)->issuer) {
    if ((*link)->is_configured) continue;
    proven_.find_or_insert(big_endian((*link)->id()), *link);
    if (adds_authorities) keep_authority(**link);
  }
}

void CertificateStore::keep_authority(const Certificate& authority) {
  const uint64_t id = big_endian(authority.id());
  if (authority.fields().issuing.empty() || shared_->heard_authorities.find(id) != nullptr) return;
  const ByteView canonical = authority.fields().encoding;
  shared_->heard_authorities.find_or_insert(id, {canonical.begin(), canonical.end()});
  ++shared_->heard_authority_changes;
}

std::vector<Bytes> CertificateStore::heard_authorities() const {
  std::vector<Bytes> authorities;
  shared_->heard_authorities.for_each([&](const Bytes& canonical) { authorities.push_back(canonical); });
  return authorities;
}

std::vector<CertificatePtr> CertificateStore::authorities() {
  std::vector<CertificatePtr> found;
  for (const auto& [id, certificate] : shared_->configured) {
    if (!certificate->fields().self_signed() && !certificate->fields().issuing.empty())
      found.push_back(certificate);
  }
  for (const Bytes& heard : heard_authorities()) found.push_back(find(Certificate(heard).id()));
  return found;
}

void CertificateStore::restore_authority(ByteView canonical) {
  Reader in(canonical);
  const wire::Certificate certificate = wire::read_certificate(in);
  if (in.ok()) keep_authority(Certificate(wire::canonical_encoding(certificate)));
}

std::vector<CertificatePtr> CertificateStore::revoked_signers() {
  std::vector<HashedId8> ids;
  proven_.for_each([&](const CertificatePtr& certificate) { ids.push_back(certificate->id()); });
  std::vector<CertificatePtr> revoked;
  for (const HashedId8& id : ids) {
    const CertificatePtr signer = find(id);
    if (link_to_anchor(signer)) continue;
    const std::optional<Refusal> refusal = revocations().check(Chain(*signer), true);
    if (refusal && refusal->outcome == Outcome::revoked) revoked.push_back(signer);
  }
  return revoked;
}

CertificatePtr CertificateStore::find_configured(uint64_t id) {
  const auto found = shared_->configured.find(id);
  if (found == shared_->configured.end()) return nullptr;
  if (!is_partition_) return found->second;

  if (std::exchange(epoch_of_copies_, shared_->epoch) != shared_->epoch) copies_.clear();
  CertificatePtr& copy = copies_[id];
  if (copy) return copy;
  const Certificate& original = *found->second;
  copy = make_heard(original.fields().encoding);
  copy->is_configured = true;
  copy->is_anchor = original.is_anchor;
  copy->anchored = original.anchored;
  // The check that was made at load time still holds, if the copy is sure to get the same issuer.
  if (original.is_anchor || (original.issuer && original.issuer->is_configured))
    copy->signature_state = original.signature_state;
  return copy;
}

void CertificateStore::prefetch_signer(const HashedId8& id) const {
  if (const CertificatePtr* signer = proven_.peek(big_endian(id)))
    prefetch(signer->get(), sizeof(Certificate));
}

CertificatePtr CertificateStore::find(ByteView id) {
  const uint64_t key = big_endian(id);
  if (CertificatePtr configured = find_configured(key)) return configured;

  ++uses_;
  // Touch both caches, so that the LRU order of `recent_` does not depend on how far verification lags.
  CertificatePtr* recent = recent_.find(key);
  CertificatePtr* proven = proven_.find(key);
  CertificatePtr* found = proven != nullptr ? proven : recent;
  if (found == nullptr) {
    const Bytes* canonical = shared_->heard_authorities.peek(key);
    if (canonical == nullptr) canonical = shared_->offered.peek(key);
    return canonical != nullptr ? recent_.find_or_insert(key, make_heard(*canonical)) : nullptr;
  }
  if ((*found)->epoch != shared_->epoch) {
    CertificatePtr afresh = make_heard((*found)->fields().encoding);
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
  for (const auto& [id, certificate] : shared_->configured)
    count += certificate->is_anchor && time < certificate->anchored.until ? 1 : 0;
  return count;
}

}  // namespace v2xauth::dot2
