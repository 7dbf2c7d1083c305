#pragma once

#include "schemes/dot2/sending/signer.hpp"
#include "schemes/dot2/trust/certificate_store.hpp"
#include "schemes/keyed/key_ring.hpp"
#include "schemes/send/router_paths.hpp"
#include "trust/load.hpp"
#include "verifier/settings.hpp"

/// The list of schemes. Apart from this pair of files, only settings.hpp knows them.
namespace v2xauth::verifier {

using PeerRequests = dot2::PeerRequests;

/// The certificates and lists of each scheme that uses the trust directory.
struct Stores {
  Stores() = default;
  Stores(size_t certificates, bool has_deadlines);

  void load(trust::Load& load);
  /// Takes over what `loaded` has from the directory, and keeps what was learned from traffic.
  void adopt(Stores loaded);
  /// Adds what the next load needs to know of the traffic so far.
  void prepare_reload(trust::TrustSettings& settings) const;
  std::vector<trust::Learned> learned();
  size_t anchor_count(WallTime time) const { return store.anchor_count(time) + routers.anchor_count(); }

  /// The options under which a station signs only what these settings would let pass. They refer to this
  /// object for the certificates' issuers.
  dot2::SignerOptions signer_options(const Settings& settings);
  /// Checks of a certificate that the station itself signs under. own_certificates.hpp describes both.
  std::optional<Refusal> check_own_chain(ByteView certificate);
  std::optional<Refusal> check_own_revocation(ByteView certificate, WallTime now);
  /// Gives `peers` the authorities that it may send to neighbours who ask for them.
  void offer_authorities(PeerRequests& peers);
  /// Returns a value that changes whenever a revocation list or an authority comes or goes.
  std::pair<uint64_t, uint64_t> edition() {
    return {store.revocations().generation(), store.heard_authority_changes()};
  }

  dot2::CertificateStore store;
  send::RouterPaths routers;
};

/// The trust::ItemReader for the items of all schemes.
void read_trust_item(Reader& in, trust::TrustFile& file);

/// The arguments must outlive the schemes.
std::vector<scheme::Registration> make_schemes(const Settings& settings, Stores& stores,
                                               keyed::KeyRing& keys);
/// The values that a record's `scheme` can have.
std::vector<std::string_view> scheme_names();

/// Opens the signer for a key of any scheme, or one for each certificate in a directory. Both functions throw
/// an Error that names the file which cannot be used.
std::vector<std::shared_ptr<scheme::Signer>> open_signers(const scheme::SignerFiles& files,
                                                          const keyed::SignerOptions& for_keys,
                                                          const dot2::SignerOptions& for_certificates);
/// The same, with a directory's signers in a pool.
std::shared_ptr<scheme::Signer> open_signer(const scheme::SignerFiles& files,
                                            const keyed::SignerOptions& for_keys = {},
                                            const dot2::SignerOptions& for_certificates = {});

}  // namespace v2xauth::verifier
