#pragma once

#include "schemes/dot2/wire/revocation_list.hpp"
#include "tools/traffic/dot2_writer.hpp"

/// Writes revocation lists and trust lists as they are published.
namespace v2xauth::traffic {

/// The payload that is signed. An IEEE list takes the 2022 form.
Bytes encode_revocation_list(const dot2::wire::RevocationList& list);

/// An IEEE list without a `craca` gets the one that the signer's SSP calls for.
Bytes sign_revocation_list(dot2::wire::RevocationList list, const Credential& signer);

/// The SSP for PSID 256.
PermissionSpec revocation_permission(const dot2::wire::RevocationPermission& permission);

struct TrustListSpec {
  bool is_full = true;
  uint8_t sequence = 0;
  link::ItsTime issued = 0;
  link::ItsTime next_update = 0;
  /// A self-signed certificate is listed as a root, and any other as an authority.
  std::vector<Bytes> added;
  std::vector<dot2::HashedId8> deleted;
  /// Managers' certificates, and the address that they publish at.
  std::vector<Bytes> managers;
  std::string url;
  /// Each distribution centre's URL, with its roots.
  std::vector<std::pair<std::string, std::vector<dot2::HashedId8>>> centres;
};

/// Makes a trust list manager's list if the signer cannot issue certificates, and otherwise a root's.
Bytes sign_trust_list(const TrustListSpec& spec, const Credential& signer);

Bytes sign_manager_link(const Credential& manager, ByteView successor, link::ItsTime issued);

}  // namespace v2xauth::traffic
