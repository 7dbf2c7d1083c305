#include <sys/stat.h>

#include <iostream>

#include "base/text.hpp"
#include "io/log.hpp"
#include "schemes/dot2/trust/lists/electors.hpp"
#include "schemes/dot2/trust/lists/managers.hpp"
#include "tools/cli/common/flag_values.hpp"
#include "tools/cli/common/output.hpp"
#include "tools/cli/trust/trust.hpp"
#include "tools/cli/trust/updater.hpp"
#include "verifier/trust.hpp"

namespace v2xauth::cli {
namespace {

using dot2::CertificatePtr;
using Anchors = std::vector<CertificatePtr>;

constexpr std::string_view european_point_of_contact = "https://cpoc.jrc.ec.europa.eu/";

/// Returns a manager's certificate, bare or as a list's signer, or else the electors whom a list approves.
Anchors anchors_in(const trust::TrustFile& file) {
  dot2::CertificateStore store;
  dot2::OfflineChecker checker(store);
  Anchors found;
  const auto add = [&](const dot2::wire::Certificate& fields) {
    const CertificatePtr certificate = store.configure(fields);
    if (fields.self_signed() && (dot2::is_manager(*certificate) || dot2::is_elector(fields)) &&
        !checker.check_chain(certificate) && std::ranges::count(found, certificate) == 0 &&
        found.size() < limits::electors)
      found.push_back(certificate);
  };
  for (const dot2::wire::Certificate& certificate :
       trust::of_type<dot2::wire::Certificate>(file.certificates))
    add(certificate);
  for (const dot2::SignedList& list : trust::of_type<dot2::SignedList>(file.lists)) {
    if (!list.trust || !list.trust->is_from_manager) continue;
    for (const dot2::wire::Certificate& signer : list.data.certificates) add(signer);
    for (const dot2::wire::TrustList::Command& command : list.trust->commands) {
      if (command.added && same_bytes(dot2::id_of(*command.added), list.data.signer_digest))
        add(*command.added);
    }
  }
  for (const dot2::ElectorsList& list : trust::of_type<dot2::ElectorsList>(file.lists)) {
    dot2::CarriedCertificates carried;
    dot2::add_carried(list, carried);
    for (const ByteView hash : list.electors) {
      const dot2::wire::Certificate* const elector = carried.find(hash);
      if (elector == nullptr)
        throw Error(file.name + " lacks the certificate of an elector whom its list approves");
      add(*elector);
    }
  }
  return found;
}

/// The address can be a manager's, a registration authority's, or that of a file.
trust::TrustFile download_anchors(const std::string& address, const app::UpdateSettings& settings) {
  std::string failures;
  for (const std::string& url : {address + "/gettlmcertificate/", scms_url(address, "ctl", settings.series),
                                 scms_url(address, "ccf-ctl", settings.series), address}) {
    const Download answer = download(url, limits::scms_download_bytes, settings.timeout);
    if (!anchors_in(answer.file).empty()) return answer.file;
    failures += (failures.empty() ? "" : "; ") +
                (answer.has_failed() ? answer.failure() : answer.failure("it has none"));
    if (answer.status == 0) break;
  }
  throw Error("cannot get a manager's or the electors' certificates: " + failures);
}

void show_anchor(const dot2::Certificate& anchor) {
  const dot2::wire::Certificate& fields = anchor.fields();
  const std::array hashes = dot2::wide_hashes(fields.encoding);
  print(fmt::format("{} {}\n  valid    {} to {}\n  SHA-384  {}\n  SHA-256  {}\n",
                    dot2::is_elector(fields) ? "Elector" : "Manager", title_of(anchor),
                    to_iso8601(link::to_wall_time(fields.validity.start)),
                    to_iso8601(link::to_wall_time(fields.validity.end)), to_hex(hashes[0]),
                    to_hex(ByteView(hashes[1]).last(sizeof(Bytes32)))));
  if (dot2::level_of(anchor) == "L0") print("  This is the test level, whose roots nobody has audited.\n");
}

bool has_fingerprint(const dot2::Certificate& anchor, ByteView fingerprint) {
  return same_bytes(anchor.id(), fingerprint) ||
         (fingerprint.size() > sizeof(dot2::HashedId8) &&
          std::ranges::any_of(dot2::wide_hashes(anchor.fields().encoding), [&](const Bytes& hash) {
            return same_bytes(ByteView(hash).last(fingerprint.size()), fingerprint);
          }));
}

std::vector<Bytes> read_fingerprints(const std::vector<std::string>& texts) {
  std::vector<Bytes> fingerprints;
  for (const std::string& text : texts) {
    const size_t size = fingerprints.emplace_back(hex_flag("--fingerprint", text)).size();
    if (size != sizeof(dot2::HashedId8) && size != sizeof(Bytes32) && size != dot2::wire::elector_hash_bytes)
      throw Error(fmt::format("--fingerprint: \"{}\" must have 16, 64 or 96 hex digits", text));
  }
  return fingerprints;
}

/// All must be confirmed, since a majority of fewer electors would be easier to get. Returns why they are
/// not.
std::optional<std::string> confirm(const Anchors& anchors, const std::vector<Bytes>& fingerprints) {
  if (fingerprints.empty()) {
    print(
        "Compare this with what the owner publishes, by some other way than this download.\nTrust it? "
        "[yes/no] ");
    std::string answer;
    std::getline(std::cin, answer);
    const std::string word(trimmed(answer));
    if (strcasecmp(word.c_str(), "yes") == 0 || strcasecmp(word.c_str(), "y") == 0) return std::nullopt;
    print("\n");
    return "it was not confirmed; answer yes, or give --fingerprint";
  }
  for (const CertificatePtr& anchor : anchors) {
    if (std::ranges::none_of(fingerprints,
                             [&](const Bytes& given) { return has_fingerprint(*anchor, given); }))
      return fmt::format("no --fingerprint matches {}", title_of(*anchor));
  }
  for (const Bytes& given : fingerprints) {
    if (std::ranges::none_of(anchors,
                             [&](const CertificatePtr& anchor) { return has_fingerprint(*anchor, given); }))
      return fmt::format("no certificate has the fingerprint {}", to_hex(given));
  }
  return std::nullopt;
}

/// The directory's electors vote as one body, so those of two bodies would spoil each other's majority.
void require_no_other_electors(const Anchors& anchors, TrustView& view) {
  if (!dot2::is_elector(anchors[0]->fields())) return;
  for (const dot2::Survey::Entry& entry : view.survey.certificates) {
    const auto is_same = [&](const CertificatePtr& anchor) {
      return anchor->id() == entry.certificate->id();
    };
    if (dot2::is_elector(entry.certificate->fields()) && std::ranges::none_of(anchors, is_same))
      throw Error(fmt::format(
          "nothing is kept, since {} holds an elector who is not among these. `v2xauth trust update` follows "
          "a change of electors by itself; to start afresh, remove the old electors' files first",
          entry.file));
  }
}

/// Keeps a list that came with the anchors, since it says where its successors are published.
void take_lists(const trust::TrustFile& file, Updater& updater) {
  const auto report = [&](const Updater::Problem& problem) {
    if (problem) io::log::warning(fmt::format("{}: its list is not kept: {}", file.name, *problem));
  };
  for (const dot2::SignedList& list : trust::of_type<dot2::SignedList>(file.lists))
    report(updater.take_list(list));
  for (const dot2::ElectorsList& list : trust::of_type<dot2::ElectorsList>(file.lists))
    report(updater.take_electors_list(list));
}

}  // namespace

int init_trust(const TrustInitOptions& options) {
  app::Config config = options.load();
  std::vector<std::string>& addresses = config.update.addresses;
  if (!options.level.empty()) addresses = {std::string(european_point_of_contact) + options.level};
  if (options.list.empty() && addresses.size() != 1)
    throw Error("give one of --level L2, --from URL and --list FILE");
  const std::vector<Bytes> fingerprints = read_fingerprints(options.fingerprints);

  const trust::TrustFile file = options.list.empty() ? download_anchors(addresses[0], config.update)
                                                     : verifier::read_trust_file(options.list);
  const Anchors anchors = anchors_in(file);
  if (anchors.empty()) {
    throw Error(fmt::format("{} has no manager's or elector's certificate{}{}", file.name,
                            file.problem.empty() ? "" : ": ", file.problem));
  }
  for (const CertificatePtr& anchor : anchors) show_anchor(*anchor);
  if (const std::optional<std::string> doubt = confirm(anchors, fingerprints)) {
    io::log::error("nothing is kept, since " + *doubt);
    return 1;
  }

  umask(022);  // The daemon runs as another user.
  std::error_code shown_by_the_next_step;
  create_directories(config.trust_directory, shown_by_the_next_step);
  Updater updater(config, false);
  require_no_other_electors(anchors, updater.view());
  for (const CertificatePtr& anchor : anchors) {
    const std::filesystem::path path =
        config.trust_directory /
        fmt::format("{}-{}.oer", dot2::is_elector(anchor->fields()) ? "elector" : "manager", anchor->name());
    if (!exists(path)) create_file(path, anchor->fields().encoding, 0644);
    print(fmt::format("Kept {}\n", printable(path.string())));
  }
  updater.look();
  take_lists(file, updater);
  for (const std::string& address : addresses) {
    std::vector<std::string>& remembered = updater.folder().record.addresses;
    if (std::ranges::count(remembered, without_credentials(address)) == 0)
      remembered.push_back(without_credentials(address));
  }
  updater.folder().save_record();
  updater.look();
  for (const std::string& warning : updater.view().findings.warnings) io::log::warning(warning);
  if (!trust::of_type<dot2::ElectorsList>(file.lists).empty() && updater.view().survey.series.empty()) {
    io::log::error(
        "too few of these electors have signed their list, as happens just after a change of electors. "
        "Remove them, and give the previous list with --list");
    return 1;
  }
  print(fmt::format("Next, run: v2xauth trust update --trust {}\n",
                    printable(config.trust_directory.string())));
  return 0;
}

}  // namespace v2xauth::cli
