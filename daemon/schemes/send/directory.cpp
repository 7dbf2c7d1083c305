#include "schemes/send/directory.hpp"

#include <algorithm>

namespace v2xauth::send {
namespace {

using trust::FoundFile;
using trust::of_type;
/// Each certificate with the path of its file.
using Configured = std::vector<std::pair<std::string, x509::Certificate>>;

void add_list(trust::Load& load, RouterPaths& routers, const FoundFile& file,
              const x509::RevocationList& list) {
  routers.add_revocations(list);
  load.keep(file, x509::der_of(list));
  if (const auto due = x509::next_update_of(list)) load.note_due(file.path, "revocation_list", *due);
}

/// X.509 CRLs follow the same rules as the other revocation lists, except that each one is a full list.
void add_lists(trust::Load& load, RouterPaths& routers, const Configured& configured) {
  std::vector<x509::RevocationList> present;
  for (FoundFile& file : load.files) {
    for (const x509::RevocationList& list : of_type<x509::RevocationList>(file.content.lists)) {
      const auto is_named = [&](const auto& entry) { return x509::is_named_as_issuer(entry.second, list); };
      if (routers.signer_of(list)) {
        present.push_back(list);
        add_list(load, routers, file, list);
      } else if (std::ranges::any_of(configured, is_named)) {
        file.note_damaged_list("the certificate that it names has not signed it");
      } else {
        load.warn(file.path,
                  "no certificate in the directory has signed this list; it counts only if its issuer is "
                  "overheard");
        routers.add_revocations(list);
      }
    }
  }
  for (const FoundFile& file : load.files) {
    for (const x509::RevocationList& earlier : of_type<x509::RevocationList>(file.copy.lists)) {
      const auto is_alike = [&](const x509::RevocationList& list) {
        return x509::have_one_issuer(list, earlier);
      };
      const auto replaces = [&](const x509::RevocationList& list) {
        return is_alike(list) && x509::this_update_of(list) >= x509::this_update_of(earlier);
      };
      if (std::ranges::none_of(present, replaces) && (file.exists || std::ranges::any_of(present, is_alike)))
        add_list(load, routers, file, earlier);
    }
  }
}

}  // namespace

void read_trust_item(Reader& in, trust::TrustFile& file) {
  ByteView rest = in.rest();
  const auto taken = [&] { return in.take(in.rest().size() - rest.size()); };
  if (const x509::Certificate certificate = x509::take_certificate(rest)) {
    file.certificates.push_back({taken(), certificate});
  } else if (const x509::RevocationList list = x509::take_revocation_list(rest)) {
    file.lists.push_back({taken(), list});
  } else {
    file.problem = "it has DER that is not an X.509 certificate or revocation list";
    file.may_hide_list = x509::starts_like_revocation_list(rest);
  }
}

void load_directory(trust::Load& load, RouterPaths& routers) {
  for (FoundFile& file : load.files) {
    for (const x509::Certificate& certificate : of_type<x509::Certificate>(file.content.certificates)) {
      x509::Chain alone = {certificate};
      if (file.has_new_certificates() && x509::is_named_as_issuer(certificate, certificate) &&
          !x509::check_chain(alone).holds)
        file.content.problem = "its X.509 anchor does not pass its own checks";
    }
  }
  Configured configured;
  load.for_each_certificate<x509::Certificate>(
      [&](const std::string& file, const x509::Certificate& certificate) {
        if (trust::is_fetched(file)) return;
        if (x509::is_self_signed(certificate) && !load.admit_anchor(file, x509::der_of(certificate))) return;
        routers.configure(certificate);
        configured.emplace_back(file, certificate);
      });
  add_lists(load, routers, configured);
  for (const auto& [file, certificate] : configured) {
    x509::Chain chain;
    if (const auto refusal = routers.find_path(certificate, chain)) load.warn(file, refusal->detail);
    if (x509::is_self_signed(certificate))
      load.findings.expiries.insert(
          {x509::validity_of({certificate}).until, "anchor", x509::subject_of(certificate)});
  }
}

trust::Learned learned_items(RouterPaths& routers) {
  const auto items = [&routers] {
    std::vector<Bytes> all;
    for (const x509::Certificate& certificate : routers.overheard()) all.push_back(x509::der_of(certificate));
    return all;
  };
  const auto restore = [&routers](ByteView der) {
    if (const x509::Certificate certificate = x509::take_certificate(der)) routers.remember(certificate);
  };
  return {"router", [&routers] { return routers.overheard_changes(); }, items, restore};
}

}  // namespace v2xauth::send
