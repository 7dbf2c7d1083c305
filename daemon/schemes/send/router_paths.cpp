#include "schemes/send/router_paths.hpp"

#include "base/format_detail.hpp"
#include "base/limits.hpp"
#include "crypto/hash/hash.hpp"
#include "schemes/send/key_info.hpp"

namespace v2xauth::send {
namespace {

using namespace std::chrono_literals;

constexpr int time_share_divisor = 20;
/// A burst may use a twentieth of this time at once, which is enough for some dozens of certificates.
constexpr std::chrono::milliseconds most_time_owed = 400ms;

std::array<uint8_t, 16> first_16(ByteView bytes) { return to_ipv6(bytes.first(16)); }

Bytes32 id_of(const x509::Certificate& certificate) { return crypto::sha256(x509::der_of(certificate)); }

bool are_one_object(const x509::Certificate& a, const x509::Certificate& b) { return a.get() == b.get(); }

}  // namespace

x509::Certificate RouterPaths::signer_of(const x509::RevocationList& list) const {
  const auto signer = std::ranges::find_if(nodes_, [&](const Node& node) {
    return !node.is_from_link && x509::has_signed(node.certificate, list);
  });
  return signer != nodes_.end() ? signer->certificate : nullptr;
}

void RouterPaths::add_revocations(const x509::RevocationList& list) {
  lists_.push_back(list);
  for (Node& node : nodes_) {
    for (Path& path : node.paths) path.is_revoked = is_revoked(path.chain);
    rank_paths(node);
  }
}

void RouterPaths::remember(const x509::Certificate& certificate) {
  add(certificate, true);
  evict_beyond(limits::heard_router_certificates, false);
  evict_beyond(limits::heard_router_certificates, true);
}

std::optional<Refusal> RouterPaths::learn_certificates(ByteView der) {
  Reader in(der, "certificate");
  // Check the key type first: OpenSSL can take 250 ms to parse a certificate with crafted curve parameters.
  if (read_certified_key(in).kind == KeyInfo::Kind::other)
    in.unsupported("only RSA and named curves are taken from the link");
  if (!in.ok()) return in.refusal();
  der = in.since(der);
  if (const auto known = std::ranges::find(nodes_, crypto::sha256(der), &Node::id); known != nodes_.end()) {
    if (known->is_from_link) nodes_.splice(nodes_.end(), nodes_, known);
    return std::nullopt;
  }

  const SteadyTime start = steady_now();
  if (has_deadlines_ && earned_at_ > start + most_time_owed)
    return Refusal{Outcome::overload, "there is no time for more new certificates"};
  const x509::Certificate certificate = x509::take_certificate(der);
  if (certificate) remember(certificate);
  earned_at_ = std::max(earned_at_, start) + time_share_divisor * (steady_now() - start);
  if (certificate) return std::nullopt;
  return Refusal{Outcome::malformed, "certificate: it is not X.509"};
}

void RouterPaths::adopt(RouterPaths loaded) {
  for (const Node& node : nodes_) {
    // Drop certificates that have failed. Anyone can send them, and checking them again would delay packets.
    if (node.is_from_link && (node.problem.empty() || !node.paths.empty()))
      loaded.add(node.certificate, true);
  }
  loaded.edition_ = edition_ + 1;
  loaded.overheard_changes_ = overheard_changes_;
  *this = std::move(loaded);
}

std::vector<x509::Certificate> RouterPaths::overheard() const {
  std::vector<x509::Certificate> certificates;
  for (const Node& node : nodes_) {
    if (node.is_from_link && node.is_proven()) certificates.push_back(node.certificate);
  }
  return certificates;
}

const RouterPaths::Node* RouterPaths::find(const Bytes32& id) const {
  const auto found = std::ranges::find(nodes_, id, &Node::id);
  return found != nodes_.end() ? &*found : nullptr;
}

void RouterPaths::add(const x509::Certificate& certificate, bool is_from_link) {
  const Bytes32 id = id_of(certificate);
  if (find(id) != nullptr) return;
  Node& node = nodes_.emplace_back(
      Node{certificate, id, x509::key_of(certificate), is_from_link, x509::is_for_a_router(certificate)});
  for (const crypto::HashAlgorithm algorithm : crypto::all_hash_algorithms)
    by_key_hash_.emplace(first_16(digest_of(algorithm, node.key).view()), &node);

  if (x509::is_self_signed(certificate)) {
    if (is_from_link) return;
    try_path(node, {});
    anchors_ += node.paths.size();
    return;
  }
  for (const Node& issuer : nodes_) {
    if (&issuer == &node || !x509::is_named_as_issuer(issuer.certificate, certificate)) continue;
    // Iterate over a copy, since cross-certificates can give the issuer new paths meanwhile.
    for (const Path& path : std::vector(issuer.paths)) try_path(node, path.chain);
    if (issuer.paths.empty() && !issuer.problem.empty()) note_problem(node, issuer.problem);
  }
}

void RouterPaths::try_path(Node& node, x509::Chain chain) {
  if (std::ranges::any_of(chain, [&](const auto& link) { return are_one_object(link, node.certificate); }))
    return;
  if (chain.size() == limits::chain_length) return note_problem(node, "the chain is too long");
  chain.insert(chain.begin(), node.certificate);
  if (const x509::Check check = x509::check_chain(chain); !check.holds)
    return check.problem.empty() ? void() : note_problem(node, check.problem);
  const auto is_this_path = [&](const Path& path) {
    return std::ranges::equal(path.chain, chain, are_one_object);
  };
  if (std::ranges::any_of(node.paths, is_this_path)) return;

  node.paths.push_back({chain, x509::validity_of(chain), x509::addresses_of(chain), is_revoked(chain)});
  rank_paths(node);
  overheard_changes_ += node.is_from_link ? 1 : 0;
  if (std::ranges::none_of(node.paths, is_this_path)) return;
  for (Node& below : nodes_) {
    if (x509::is_named_as_issuer(node.certificate, below.certificate) &&
        !x509::is_self_signed(below.certificate))
      try_path(below, chain);
  }
}

void RouterPaths::rank_paths(Node& node) {
  std::ranges::stable_sort(node.paths, std::greater(),
                           [](const Path& path) { return std::pair(!path.is_revoked, path.validity.until); });
  node.paths.resize(std::min(node.paths.size(), limits::paths_per_certificate));
}

void RouterPaths::note_problem(Node& node, const std::string& problem) {
  if (!node.problem.empty() || !node.paths.empty()) return;
  node.problem = problem;
  for (Node& below : nodes_) {
    if (below.problem.empty() && x509::is_named_as_issuer(node.certificate, below.certificate))
      note_problem(below, problem);
  }
}

bool RouterPaths::is_revoked(const x509::Chain& chain) const {
  for (size_t i = 0; i < chain.size() && !lists_.empty(); ++i) {
    const x509::Certificate& issuer = chain[std::min(i + 1, chain.size() - 1)];
    for (const x509::RevocationList& list : lists_) {
      if (x509::is_listed(list, chain[i]) && x509::has_signed(issuer, list)) return true;
    }
  }
  return false;
}

/// Certificates with and without a path have separate limits. Of those with one, expired ones go first.
void RouterPaths::evict_beyond(size_t most, bool proven) {
  const auto is_meant = [&](const Node& node) { return node.is_from_link && node.is_proven() == proven; };
  for (auto count = static_cast<size_t>(std::ranges::count_if(nodes_, is_meant)); count > most; --count) {
    const auto has_expired = [&, now = wall_now()](const Node& node) {
      return proven && is_meant(node) && node.paths[0].validity.until < now;
    };
    auto oldest = std::ranges::find_if(nodes_, has_expired);
    if (oldest == nodes_.end()) oldest = std::ranges::find_if(nodes_, is_meant);
    std::erase_if(by_key_hash_, [&](const auto& entry) { return entry.second == &*oldest; });
    nodes_.erase(oldest);
  }
}

ByteView RouterPaths::key_named(ByteView key_hash) const {
  const auto found = by_key_hash_.find(first_16(key_hash));
  return found != by_key_hash_.end() ? found->second->key : ByteView();
}

Refusal RouterPaths::lack_of_path(const Node& node) {
  if (node.problem.empty())
    return {Outcome::unknown_issuer, "the X.509 certificate has no path to an anchor"};
  return {Outcome::bad_certificate, Detail("in the X.509 chain: ") += node.problem};
}

std::optional<Refusal> RouterPaths::check_claim(const Node& node, const Path& path,
                                                const RouterClaim& claim) {
  if (path.is_revoked) return Refusal{Outcome::revoked, "a certificate of the X.509 chain is revoked"};
  if (claim.time < path.validity.from || claim.time > path.validity.until) {
    return Refusal{Outcome::outside_validity, format_detail("the router's chain is valid from {} to {}",
                                                            time_detail(path.validity.from).text(),
                                                            time_detail(path.validity.until).text())};
  }
  if (claim.needs_router_usage && !node.is_for_a_router) {
    return Refusal{Outcome::not_permitted,
                   "the certificate lacks the key usage or the addresses that RFC 6494 gives a router; see "
                   "send.require_router_usage"};
  }
  for (const Ipv6Prefix& prefix : claim.prefixes) {
    const Ipv6Range wanted = prefix.range();
    if (std::ranges::none_of(path.addresses, [&](const Ipv6Range& held) { return held.contains(wanted); }))
      return Refusal{Outcome::not_permitted,
                     Detail("the router does not hold the prefix ") += to_text(prefix)};
  }
  return std::nullopt;
}

std::optional<Refusal> RouterPaths::authorise(ByteView key, const RouterClaim& claim) const {
  // Report the refusal of the path that passed the most checks.
  Refusal furthest{Outcome::unknown_issuer, "no certificate is known for the router's key"};
  const auto note = [&](const Refusal& refusal) {
    if (!precedes(refusal.outcome, furthest.outcome)) furthest = refusal;
  };
  const auto [first, end] = by_key_hash_.equal_range(first_16(crypto::sha256(key)));
  for (auto entry = first; entry != end; ++entry) {
    const Node& node = *entry->second;
    if (!same_bytes(node.key, key)) continue;
    if (node.paths.empty()) note(lack_of_path(node));
    for (const Path& path : node.paths) {
      const std::optional<Refusal> refusal = check_claim(node, path, claim);
      if (!refusal) return std::nullopt;
      note(*refusal);
    }
  }
  return furthest;
}

std::optional<Refusal> RouterPaths::find_path(const x509::Certificate& certificate,
                                              x509::Chain& chain) const {
  const Node* const node = find(id_of(certificate));
  chain = {certificate};
  if (node == nullptr || node->paths.empty()) return lack_of_path(node != nullptr ? *node : Node());
  chain = node->paths[0].chain;
  if (node->is_proven()) return std::nullopt;
  return check_claim(*node, node->paths[0], {});
}

}  // namespace v2xauth::send
