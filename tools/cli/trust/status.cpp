#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "schemes/dot2/trust/lists/electors.hpp"
#include "schemes/dot2/trust/lists/managers.hpp"
#include "schemes/dot2/trust/lists/trust_lists.hpp"
#include "tools/cli/common/output.hpp"
#include "tools/cli/trust/trust.hpp"
#include "tools/cli/trust/trust_view.hpp"

namespace v2xauth::cli {
namespace {

using namespace std::chrono_literals;
using dot2::Certificate;
using Json = nlohmann::ordered_json;

/// How far ahead the end of a certificate, and of a list, counts as soon.
constexpr auto soon_for_certificates = 30 * 24h;
constexpr auto soon_for_lists = 24h;

std::string length_text(Microseconds length) {
  const auto hours = static_cast<uint64_t>(std::chrono::abs(length) / 1h);
  return hours >= 48 ? counted(hours / 24, "day") : hours > 0 ? counted(hours, "hour") : "under an hour";
}

/// Walks the tree once, and makes both forms of the answer.
class StatusReport {
 public:
  explicit StatusReport(const std::filesystem::path& directory)
      : view_(directory), record_(trust::UpdateRecord::read(directory)) {
    for (const char* key :
         {"managers", "electors", "electors_lists", "roots", "roots_without_revocation_list", "ending_soon"})
      json[key] = Json::array();
    for (const dot2::Manager& manager : view_.survey.managers) add_manager(manager);
    add_electors();
    add_roots("", 0);
    add_findings();
    add_last_update();
  }

  bool has_problems() const { return !view_.findings.problems.empty(); }

  Json json;
  std::string text;

 private:
  void line(size_t depth, std::string_view content) {
    text += fmt::format("{:{}}{}\n", "", 2 * depth, printable(content));
  }

  void note_end(const char* kind, const std::string& name, WallTime end, Microseconds soon) {
    if (end < now_ + soon) endings_.emplace(end, kind, name);
  }

  Json add_certificate(const char* kind, const dot2::CertificatePtr& certificate, size_t depth,
                       std::string_view remark = "") {
    const WallTime end = link::to_wall_time(certificate->fields().validity.end);
    const bool is_revoked = view_.is_revoked(certificate);
    if (!is_revoked && !view_.survey.is_retired(*certificate))
      note_end(kind, title_of(*certificate), end, soon_for_certificates);
    line(depth,
         fmt::format("{} {}, {} {:.10}{}{}", kind, title_of(*certificate), end > now_ ? "until" : "ended",
                     to_iso8601(end), is_revoked ? ", REVOKED" : "", remark));
    return {{"id", certificate->name()},
            {"name", printable(certificate->fields().name)},
            {"valid_until", to_iso8601(end)},
            {"revoked", is_revoked}};
  }

  Json add_list(const std::string& title, const std::string& file, WallTime issued,
                std::optional<WallTime> due, size_t depth) {
    const auto source = record_.sources.find(std::filesystem::path(file).filename());
    const bool is_fetched = trust::is_fetched(file) && source != record_.sources.end();
    const std::string deadline = !due          ? ""
                                 : *due < now_ ? ", OVERDUE by " + length_text(now_ - *due)
                                               : ", next due in " + length_text(*due - now_);
    line(depth, fmt::format("{}, {} {}{}, from {}", title, length_text(now_ - issued),
                            issued > now_ ? "ahead" : "old", deadline, is_fetched ? source->second : file));
    return {{"file", printable(file)},
            {"url", is_fetched ? Json(printable(source->second)) : Json()},
            {"issued", to_iso8601(issued)},
            {"age_seconds", (now_ - issued) / 1s},
            {"next_update", due ? Json(to_iso8601(*due)) : Json()},
            {"overdue", due && *due < now_}};
  }

  Json add_list(const dot2::SignedList& list, const Certificate& signer, size_t depth) {
    const WallTime due = link::to_wall_time(list.next_update());
    note_end(list.trust ? "trust_list" : "revocation_list", title_of(list) + " of " + title_of(signer), due,
             soon_for_lists);
    Json entry = add_list(title_of(list), list.file, link::to_wall_time(list.issued()), due, depth);
    entry["signer"] = signer.name();
    if (list.trust) entry["sequence"] = list.trust->sequence;
    if (list.revocations && !list.revocations->craca.empty()) entry["series"] = list.revocations->series;
    return entry;
  }

  void add_manager(const dot2::Manager& manager) {
    Json entry = add_certificate("manager", manager.certificate, 0,
                                 manager.is_superseded     ? ", superseded"
                                 : manager.list == nullptr ? ", with no list yet"
                                                           : "");
    entry["level"] = dot2::level_of(*manager.certificate);
    entry["superseded"] = manager.is_superseded;
    entry["url"] = printable(manager.url);
    entry["predecessors"] = Json::array();
    for (const dot2::HashedId8& id : manager.predecessors) entry["predecessors"].push_back(to_hex(id));
    const bool has_list = manager.list != nullptr && !manager.is_superseded;
    entry["list"] = has_list ? add_list(*manager.list, *manager.certificate, 1) : Json();
    json["managers"].push_back(entry);
    add_roots(manager.certificate->name(), 1);
  }

  void add_electors() {
    std::set<dot2::HashedId8> shown;
    const auto add_elector = [&](const dot2::wire::Certificate& fields) {
      if (!dot2::is_elector(fields) || !shown.insert(dot2::id_of(fields)).second) return;
      const auto elector = std::make_shared<Certificate>(dot2::wire::canonical_encoding(fields));
      const bool is_retired = view_.survey.is_retired(*elector);
      json["electors"].push_back(add_certificate("elector", elector, 0, is_retired ? ", retired" : ""));
      json["electors"].back()["retired"] = is_retired;
    };
    for (const dot2::Survey::Entry& entry : view_.survey.certificates)
      add_elector(entry.certificate->fields());
    for (const auto& [id, series] : view_.survey.series) {
      for (const Bytes& hash : series.next.electors) {
        if (const dot2::wire::Certificate* const elector = view_.survey.carried.find(hash))
          add_elector(*elector);
      }
      const dot2::ElectorsList& list = *series.lists.back();
      Json entry = add_list(fmt::format("electors' list number {} of series {}, quorum {}", list.sequence,
                                        to_hex(id), series.next.quorum),
                            list.file, link::to_wall_time(list.effective), std::nullopt, 0);
      entry.update({{"series", to_hex(id)}, {"sequence", list.sequence}, {"quorum", series.next.quorum}});
      json["electors_lists"].push_back(entry);
      add_roots(to_hex(id), 1);
    }
  }

  /// Adds the roots on one list, or for an empty name those in files of their own.
  void add_roots(const std::string& listed_by, size_t depth) {
    for (const dot2::Survey::Entry* root : view_.roots()) {
      if (root->listed_by != listed_by) continue;
      Json entry = add_certificate("root", root->certificate, depth);
      entry.update({{"listed_by", listed_by.empty() ? Json() : Json(listed_by)},
                    {"centres", Json::array()},
                    {"trust_lists", Json::array()},
                    {"revocation_lists", Json::array()},
                    {"authorities", Json::array()}});
      for (const std::string& url : view_.survey.centres[root->certificate->id()])
        entry["centres"].push_back(printable(url));
      add_lists_under(*root->certificate, entry, depth + 1);
      if (entry["revocation_lists"].empty()) {
        line(depth + 1, "NO revocation list");
        json["roots_without_revocation_list"].push_back(root->certificate->name());
      }
      add_authorities_under(*root->certificate, entry["authorities"], depth + 1);
      json["roots"].push_back(entry);
    }
  }

  void add_lists_under(const Certificate& root, Json& entry, size_t depth) {
    std::set<std::string_view> shown;
    for (const dot2::Survey::List& held : view_.survey.lists) {
      const auto is_later = [&](const dot2::Survey::List& other) {
        return are_editions(held, other) && dot2::is_older(*held.list, *other.list);
      };
      if (dot2::Chain(*held.signer).top().id() == root.id() &&
          std::ranges::none_of(view_.survey.lists, is_later) &&
          shown.insert(as_text(held.list->data.to_be_signed)).second)
        entry[held.list->trust ? "trust_lists" : "revocation_lists"].push_back(
            add_list(*held.list, *held.signer, depth));
    }
  }

  void add_authorities_under(const Certificate& issuer, Json& authorities, size_t depth) {
    std::set<dot2::HashedId8> shown;
    for (const dot2::Survey::Entry& entry : view_.survey.certificates) {
      const Certificate& certificate = *entry.certificate;
      if (!same_bytes(certificate.fields().issuer, issuer.id()) ||
          view_.checker.check_chain(entry.certificate) || !shown.insert(certificate.id()).second)
        continue;
      authorities.push_back(add_certificate(certificate.fields().issuing.empty() ? "signer" : "authority",
                                            entry.certificate, depth));
      authorities.back()["issuer"] = issuer.name();
      add_authorities_under(certificate, authorities, depth + 1);
    }
  }

  void add_findings() {
    if (text.empty()) line(0, "There is no IEEE 1609.2 anchor. `v2xauth trust init` gets one.");
    if (const size_t count = json["roots_without_revocation_list"].size(); count > 0)
      line(0, fmt::format("No revocation list for {} of {}", count, counted(json["roots"].size(), "root")));
    if (!endings_.empty()) line(0, "Ending soon, or ended:");
    for (const auto& [end, kind, name] : endings_) {
      line(1, fmt::format("{:.10} {}{}", to_iso8601(end), kind.ends_with("list") ? "" : kind + ' ', name));
      json["ending_soon"].push_back({{"kind", kind}, {"name", name}, {"time", to_iso8601(end)}});
    }
    add_messages(json["warnings"], "Warning", view_.findings.warnings);
    add_messages(json["problems"], "Problem", view_.findings.problems);
  }

  void add_messages(Json& to, const char* label, const std::vector<std::string>& messages) {
    to = Json::array();
    for (const std::string& message : messages) {
      line(0, fmt::format("{}: {}", label, message));
      to.push_back(printable(message));
    }
  }

  void add_last_update() {
    Json& update = json["last_update"];
    if (!record_.ran) return line(0, "`v2xauth trust update` has not run here.");
    line(0, fmt::format("The last update ran {} ago, with {}.", length_text(now_ - *record_.ran),
                        counted(record_.failures.size(), "failure")));
    update = {{"ran", to_iso8601(*record_.ran)},
              {"succeeded", record_.succeeded ? Json(to_iso8601(*record_.succeeded)) : Json()}};
    add_messages(update["failures"], "Failed", record_.failures);
  }

  TrustView view_;
  trust::UpdateRecord record_;
  WallTime now_ = wall_now();
  std::set<std::tuple<WallTime, std::string, std::string>> endings_;
};

}  // namespace

int show_trust(const TrustStatusOptions& options) {
  const StatusReport report(options.load().trust_directory);
  print(options.json ? report.json.dump() + '\n' : report.text);
  return report.has_problems() ? 1 : 0;
}

}  // namespace v2xauth::cli
