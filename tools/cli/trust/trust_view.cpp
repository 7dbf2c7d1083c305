#include "tools/cli/trust/trust_view.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "schemes/dot2/trust/lists/electors.hpp"
#include "schemes/dot2/trust/lists/trust_lists.hpp"
#include "tools/cli/trust/trust.hpp"
#include "verifier/schemes.hpp"

namespace v2xauth::cli {

app::Config TrustOptions::load() const {
  app::Config loaded = app::load_config(config);
  if (loaded.trust_directory.empty())
    throw Error("name the trust directory with --trust DIR, or give a --config FILE that names it");
  if (!addresses.empty()) loaded.update.addresses.clear();
  for (const std::string& address : addresses)
    loaded.update.addresses.push_back(app::checked_web_address(address));
  if (series) loaded.update.series = app::checked_list_series(*series);
  if (timeout_ms) loaded.update.timeout = app::from_milliseconds(*timeout_ms);
  return loaded;
}

TrustView::TrustView(const std::filesystem::path& directory) {
  if (!directory.empty()) files = trust::scan_trust_directory(directory, {}, verifier::read_trust_item);
  const trust::TrustSettings settings;
  trust::Load load{files, settings, nullptr, findings};
  survey = dot2::load_directory(load, store);
  for (const trust::FoundFile& file : files) load.conclude(file);
}

bool TrustView::is_revoked(const dot2::CertificatePtr& certificate) {
  return !store.link_to_anchor(certificate) && store.revocations().check(dot2::Chain(*certificate), true);
}

std::vector<const dot2::Survey::Entry*> TrustView::roots() const {
  std::vector<const dot2::Survey::Entry*> found;
  std::set<dot2::HashedId8> ids;
  for (const dot2::Survey::Entry& entry : survey.certificates) {
    const dot2::Certificate& certificate = *entry.certificate;
    const bool is_above_roots =
        survey.find_manager(certificate.id()) != nullptr || dot2::is_elector(certificate.fields());
    if (certificate.is_anchor && (!is_above_roots || !certificate.fields().issuing.empty()) &&
        ids.insert(certificate.id()).second)
      found.push_back(&entry);
  }
  return found;
}

const dot2::ElectorsSeries* TrustView::find_series(ByteView id) const {
  const auto found = survey.series.find(Bytes(id.begin(), id.end()));
  return found != survey.series.end() ? &found->second : nullptr;
}

std::optional<Refusal> TrustView::check_electors_list(const dot2::ElectorsList& list,
                                                      std::vector<dot2::Vote>* counted) {
  const dot2::ElectorsSeries* const series = find_series(list.series);
  if (series != nullptr && same_bytes(series->lists.back()->to_be_signed, list.to_be_signed))
    return std::nullopt;
  dot2::CarriedCertificates carried = survey.carried;
  dot2::add_carried(list, carried);
  return dot2::check_electors_list(list, series != nullptr ? series->next : survey.first_electorate, carried,
                                   checker, counted);
}

std::string title_of(const dot2::Certificate& certificate) {
  const std::string_view name = certificate.fields().name;
  return certificate.name() + (name.empty() ? "" : fmt::format(" \"{}\"", printable(name)));
}

std::string title_of(const dot2::SignedList& list) {
  const char* const extent = list.is_full() ? "" : "delta ";
  if (list.trust) return fmt::format("{}trust list number {}", extent, list.trust->sequence);
  const dot2::wire::RevocationList& revocations = list.revocations.value();
  return revocations.craca.empty()
             ? "revocation list"
             : fmt::format("{}revocation list of series {}", extent, revocations.series);
}

bool are_editions(const dot2::Survey::List& a, const dot2::Survey::List& b) {
  if (!dot2::are_same_series(*a.list, *b.list)) return false;
  return a.list->revocations && b.list->revocations && !a.list->revocations->craca.empty()
             ? same_bytes(a.list->revocations->craca, b.list->revocations->craca)
             : a.signer->id() == b.signer->id();
}

}  // namespace v2xauth::cli
