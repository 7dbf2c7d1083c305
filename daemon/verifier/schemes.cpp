#include "verifier/schemes.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include "scheme/signer_pool.hpp"
#include "schemes/dot2/scheme.hpp"
#include "schemes/dot2/sending/own_certificates.hpp"
#include "schemes/dot2/trust/lists/directory.hpp"
#include "schemes/keyed/key_files.hpp"
#include "schemes/keyed/methods.hpp"
#include "schemes/send/directory.hpp"
#include "schemes/send/scheme.hpp"

namespace v2xauth::verifier {

Stores::Stores(size_t certificates, bool has_deadlines) : store(certificates), routers(has_deadlines) {
  store.revocations() = dot2::Revocations(has_deadlines);
}

void Stores::load(trust::Load& load) {
  dot2::load_directory(load, store);
  send::load_directory(load, routers);
}

void Stores::adopt(Stores loaded) {
  store.adopt(std::move(loaded.store));
  routers.adopt(std::move(loaded.routers));
}

void Stores::prepare_reload(trust::TrustSettings& settings) const {
  settings.heard_authorities = store.heard_authorities();
  settings.period_in_use = store.period_in_use();
}

std::vector<trust::Learned> Stores::learned() {
  std::vector<trust::Learned> kinds = dot2::learned_items(store);
  kinds.push_back(send::learned_items(routers));
  return kinds;
}

dot2::SignerOptions Stores::signer_options(const Settings& settings) {
  return {.policy = settings.policy, .settings = settings.dot2, .find_issuer = [this](ByteView id) {
            return store.find(id);
          }};
}

std::optional<Refusal> Stores::check_own_chain(ByteView certificate) {
  return dot2::check_own_chain(store, certificate);
}

std::optional<Refusal> Stores::check_own_revocation(ByteView certificate, WallTime now) {
  return dot2::check_own_revocation(store, certificate, now);
}

void Stores::offer_authorities(PeerRequests& peers) {
  peers.set_authorities(dot2::authorities_in_force(store));
}

void read_trust_item(Reader& in, trust::TrustFile& file) {
  trust::starts_like_der(in.rest()) ? send::read_trust_item(in, file) : dot2::read_trust_item(in, file);
}

std::vector<scheme::Registration> make_schemes(const Settings& settings, Stores& stores,
                                               keyed::KeyRing& keys) {
  std::vector<scheme::Registration> schemes;
  schemes.push_back(dot2::make_scheme(stores.store, settings.policy, settings.dot2, settings.partitions()));
  schemes.push_back(send::make_scheme(stores.routers, settings.policy, settings.send));
  schemes.push_back(keyed::make_scheme(keys, settings.policy));
  return schemes;
}

pipeline::ByName<std::vector<std::string_view>> Settings::disabled_schemes() const {
  pipeline::ByName<std::vector<std::string_view>> by_source;
  for (const auto& [source, is_on] : takes_neighbor_discovery)
    by_source[source].assign(is_on ? 0 : 1, send::scheme_name);
  return by_source;
}

std::vector<std::string_view> scheme_names() {
  std::vector<std::string_view> names = {"etsi", "ieee", "send"};
  for (const keyed::Format& format : keyed::formats) {
    if (names.back() != format.scheme) names.push_back(format.scheme);
  }
  return names;
}

std::vector<std::shared_ptr<scheme::Signer>> open_signers(const scheme::SignerFiles& files,
                                                          const keyed::SignerOptions& for_keys,
                                                          const dot2::SignerOptions& for_certificates) {
  const dot2::IssuerFinder& find_issuer = for_certificates.find_issuer;
  if (files.names_token()) return make_signers({token_credential(files, for_certificates)}, for_certificates);
  if (std::error_code missing; is_directory(files.key, missing)) {
    if (!files.certificate.empty())
      throw Error(files.key.string() + " is a directory, which holds its own certificates");
    return make_signers(dot2::load_credentials(files.key, wall_now(), find_issuer, for_certificates.warn),
                        for_certificates);
  }
  const SecretBytes content = read_secret_bytes(files.key, limits::key_file_bytes);
  if (const SecretBytes text = as_secret_text(content); keyed::is_key_text(text))
    return {signer_of(keyed::parse_key_file(files.key, text), files, for_keys)};
  if (files.certificate.empty())
    throw Error(fmt::format("{} {}; an IEEE 1609.2 key needs its certificate too", files.key.string(),
                            keyed::not_a_key_file));
  require_private(files.key);
  return make_signers({dot2::load_credential(files.certificate, files.key, content, find_issuer)},
                      for_certificates);
}

std::shared_ptr<scheme::Signer> open_signer(const scheme::SignerFiles& files,
                                            const keyed::SignerOptions& for_keys,
                                            const dot2::SignerOptions& for_certificates) {
  const auto signers = open_signers(files, for_keys, for_certificates);
  if (signers.size() == 1) return signers[0];
  scheme::PoolMembers members;
  for (const auto& signer : signers)
    members.emplace_back(std::make_shared<scheme::PoolMember>())->signer = signer;
  return std::make_shared<scheme::SignerPool>(std::move(members));
}

}  // namespace v2xauth::verifier
