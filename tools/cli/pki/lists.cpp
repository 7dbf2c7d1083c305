#include <fmt/format.h>

#include <cmath>
#include <deque>

#include "base/files.hpp"
#include "base/text.hpp"
#include "schemes/dot2/trust/lists/signed_list.hpp"
#include "tools/cli/common/flag_values.hpp"
#include "tools/cli/common/output.hpp"
#include "tools/cli/pki/credentials.hpp"
#include "tools/cli/pki/pki.hpp"
#include "tools/traffic/list_writer.hpp"
#include "tools/traffic/scms_writer.hpp"
#include "tools/traffic/test_pki.hpp"
#include "verifier/trust.hpp"

namespace v2xauth::cli {
namespace {

namespace fs = std::filesystem;

/// When the list is issued, and when the next is due.
std::pair<link::ItsTime, link::ItsTime> times_of(const ListOptions& options) {
  const link::ItsTime issued = link::to_its_time(time_flag("--issued", options.issued));
  return {issued, issued + static_cast<uint64_t>(std::llround(options.days * 24 * 3600)) * link::its_second};
}

bool is_a_list(const trust::TrustFile& file) { return file.has_lists() || !file.remark.empty(); }

int save_list(const std::string& path, const Bytes& list) {
  std::error_code missing;
  if (fs::is_regular_file(path, missing) && !fs::is_empty(path) &&
      !is_a_list(verifier::read_trust_file(path))) {
    throw Error(path + " exists already, and is no list; remove it or give another --out");
  }
  fs::create_directories(fs::path(path).parent_path(), missing);
  write_file(path, list);
  print(fmt::format("Wrote {}\n", printable(path)));
  return 0;
}

int save_scms_file(const std::string& path, const Bytes& file, bool is_bare) {
  return save_list(path, is_bare ? file : traffic::as_unsecured_data(file));
}

std::vector<Bytes> certificates_named(const std::vector<std::string>& names) {
  std::vector<Bytes> certificates;
  std::ranges::transform(names, std::back_inserter(certificates), certificate_named);
  return certificates;
}

/// Unless roots are named, the centre serves those on a manager's list, or else the root that signs.
std::pair<std::string, std::vector<dot2::HashedId8>> read_centre(const std::string& text,
                                                                 const traffic::TrustListSpec& spec,
                                                                 const traffic::Credential& signer) {
  const std::vector<std::string_view> parts = split(text, ',');
  const bool is_from_root = !dot2::Certificate(signer.certificate).fields().issuing.empty();
  const std::vector<Bytes> roots = parts.size() > 1 ? certificates_named({parts.begin() + 1, parts.end()})
                                   : is_from_root   ? std::vector<Bytes>{signer.certificate}
                                                    : spec.added;
  std::vector<dot2::HashedId8> ids;
  ids.reserve(roots.size());
  for (const Bytes& root : roots) ids.push_back(dot2::Certificate(root).id());
  return {std::string(parts[0]), ids};
}

dot2::ElectorsList electors_list_in(const std::string& path) {
  const trust::TrustFile file = verifier::read_trust_file(path);
  const auto lists = trust::of_type<dot2::ElectorsList>(file.lists);
  if (lists.empty()) throw Error(path + " is not an electors' list; `v2xauth pki electors-list` makes one");
  return lists[0];
}

std::vector<dot2::SignedList> ieee_lists_in(const std::vector<std::string>& paths) {
  std::vector<dot2::SignedList> lists;
  for (const std::string& path : paths) {
    const trust::TrustFile file = verifier::read_trust_file(path);
    const size_t before = lists.size();
    for (const dot2::SignedList& list : trust::of_type<dot2::SignedList>(file.lists)) {
      if (list.revocations && !list.revocations->craca.empty()) lists.push_back(list);
    }
    if (lists.size() == before)
      throw Error(path + " is not an IEEE revocation list; `v2xauth pki crl --format ieee` makes one");
  }
  return lists;
}

}  // namespace

int make_revocation_list(const RevocationListOptions& options) {
  using Kind = dot2::wire::RevocationList::Kind;
  const bool has_linkage = !options.devices.empty() || !options.groups.empty() || options.made_up_devices > 0;
  const Kind kind = has_linkage ? Kind::linkage : options.format == "ieee" ? Kind::hashes : Kind::etsi;
  if (has_linkage && !options.certificates.empty())
    throw Error("one list revokes either certificates or linkage values; make two");
  if (has_linkage && options.format == "etsi")
    throw Error("an ETSI revocation list has no linkage entries; give --format ieee");
  if (kind == Kind::etsi && options.delta)
    throw Error("an ETSI revocation list is always full; give --format ieee");

  const auto [issued, next_update] = times_of(options);
  dot2::wire::RevocationList list{
      .kind = kind,
      .is_full = !options.delta,
      .issued = issued,
      .next_update = next_update,
      .series = options.series.value_or(traffic::pseudonym_series),
      .period = options.period.value_or(traffic::period_at(issued - 3600 * link::its_second)),
      .devices = traffic::filler_entries(options.made_up_devices)};
  for (const std::string& device : options.devices)
    list.devices.push_back(traffic::linkage_entry(device, list.period));
  for (const std::string& group : options.groups)
    list.groups.push_back(traffic::linkage_entry(group, list.period));

  std::deque<dot2::Certificate> revoked;
  for (const std::string& name : options.certificates) {
    const dot2::Certificate& certificate = revoked.emplace_back(certificate_named(name));
    list.ids.push_back(
        crypto::bytes_of(certificate.fields().key.curve, certificate.hash())
            .last(kind == Kind::etsi ? dot2::wire::hashed_id8_bytes : dot2::wire::hashed_id10_bytes));
    if (!options.series) list.series = revoked.front().fields().crl_series;
    if (kind == Kind::hashes && !certificate.fields().self_signed() && certificate.fields().crl_series == 0)
      throw Error(name +
                  " names no series, as is usual in Europe, so only a list with --format etsi can revoke it");
    if (kind == Kind::hashes && certificate.fields().crl_series != list.series) {
      throw Error(fmt::format("{} is in series {}, so a list of series {} would not revoke it", name,
                              certificate.fields().crl_series, list.series));
    }
  }
  return save_list(options.out, traffic::sign_revocation_list(list, credential_named(options.signer)));
}

int make_trust_list(const TrustListOptions& options) {
  const auto [issued, next_update] = times_of(options);
  traffic::TrustListSpec spec{!options.delta, static_cast<uint8_t>(options.sequence), issued, next_update};
  for (const std::string& name : options.added) spec.added.push_back(certificate_named(name));
  for (const std::string& name : options.deleted)
    spec.deleted.push_back(dot2::Certificate(certificate_named(name)).id());
  const traffic::Credential signer = credential_named(options.signer);
  spec.url = options.url;
  if (!options.url.empty()) spec.managers.push_back(signer.certificate);
  for (const std::string& name : options.successors) spec.managers.push_back(certificate_named(name));
  for (const std::string& centre : options.centres) spec.centres.push_back(read_centre(centre, spec, signer));
  return save_list(options.out, traffic::sign_trust_list(spec, signer));
}

int make_link(const LinkOptions& options) {
  return save_list(options.out,
                   traffic::sign_manager_link(credential_named(options.signer),
                                              certificate_named(options.successor), times_of(options).first));
}

int make_electors_list(const ElectorsListOptions& options) {
  std::vector<traffic::Credential> signers;
  std::ranges::transform(options.signers, std::back_inserter(signers), credential_named);
  const traffic::ElectorsListSpec spec{
      .series = hex_flag("--series", app::checked_list_series(options.series)),
      .sequence = static_cast<uint16_t>(options.sequence),
      .effective = link::to_its_time(time_flag("--effective", options.effective)),
      .electors = certificates_named(options.electors.empty() ? options.signers : options.electors),
      .roots = certificates_named(options.roots),
      .removed_roots = certificates_named(options.removed_roots),
      .quorum = options.quorum};
  return save_scms_file(options.out, traffic::sign_electors_list(spec, signers), options.bare);
}

int make_chain_file(const ScmsFileOptions& options) {
  const dot2::ElectorsList list = electors_list_in(options.list);
  return save_scms_file(options.out, traffic::chain_file(list.encoding, certificates_named(options.added)),
                        options.bare);
}

int make_composite_crl(const ScmsFileOptions& options) {
  const dot2::ElectorsList list = electors_list_in(options.list);
  std::vector<Bytes> encodings;
  for (const dot2::SignedList& crl : ieee_lists_in(options.added))
    encodings.emplace_back(crl.data.encoding.begin(), crl.data.encoding.end());
  return save_scms_file(options.out, traffic::composite_crl(list.encoding, encodings), options.bare);
}

int make_status_file(const ScmsFileOptions& options) {
  const dot2::ElectorsList list = electors_list_in(options.list);
  const std::vector<dot2::SignedList> crls = ieee_lists_in(options.added);
  dot2::wire::ScmsStatus status{.electors_lists = {{list.series, list.sequence, list.effective}},
                                .chain_file = link::to_its_time(wall_now())};
  for (const dot2::SignedList& crl : crls)
    status.revocation_lists.push_back(
        {crl.revocations.value().craca, crl.revocations.value().series, crl.issued()});
  return save_list(options.out, traffic::sign_status_file(status, credential_named(options.signer)));
}

}  // namespace v2xauth::cli
