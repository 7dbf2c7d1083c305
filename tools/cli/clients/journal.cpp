#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <charconv>

#include "app/journal/journal_file.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "io/log.hpp"
#include "io/socket/daemon_client.hpp"
#include "io/socket/protobuf_forms.hpp"
#include "tools/cli/common/commands.hpp"
#include "tools/cli/common/new_files.hpp"
#include "tools/cli/common/output.hpp"
#include "tools/cli/common/pcapng_writer.hpp"
#include "tools/cli/report/journal_report.hpp"

namespace v2xauth::cli {
namespace {

using namespace std::chrono_literals;
using Json = nlohmann::ordered_json;

int64_t moment_flag(std::string_view flag, const std::string& given) {
  const std::string text = lower_case(trimmed(given));
  const WallTime now = wall_now();
  const WallTime today = std::chrono::floor<std::chrono::days>(now);
  std::optional<WallTime> time = from_iso8601(trimmed(given));
  if (text == "now" || text == "today" || text == "yesterday")
    time = text == "now" ? now : text == "today" ? today : today - 24h;
  uint16_t count = 0;
  const auto [end, error] =
      std::from_chars(text.data() + (text.starts_with('-') ? 1 : 0), text.data() + text.size(), count);
  for (const auto& [unit, length] : {std::pair<std::string_view, Microseconds>{"s", 1s},
                                     {"m", 1min},
                                     {"min", 1min},
                                     {"h", 1h},
                                     {"d", 24h}}) {
    if (error == std::errc() && trimmed(end) == unit) time = now - count * length;
  }
  if (time) return io::to_protobuf(*time);
  throw Error(
      fmt::format("{}: \"{}\" is not a time such as 2024-07-30T10:46Z, yesterday or 2h", flag, given));
}

v1::GetJournal query_for(const JournalOptions& options) {
  v1::GetJournal query;
  if (options.since) query.set_since(moment_flag("--since", *options.since));
  if (options.until) query.set_until(moment_flag("--until", *options.until));
  if (options.since && options.until && query.until() < query.since())
    throw Error("--until is before --since");
  for (const std::string& sender : options.senders) query.add_senders(printable(sender));
  for (const std::string& psid : options.psids) query.add_psids(app::psid_flag("--psid", psid));
  for (const std::string& name : options.outcomes) {
    const std::optional<Outcome> outcome = outcome_with(&OutcomeFacts::name, lower_case(name));
    if (!outcome)
      throw Error(fmt::format("--outcome: \"{}\" is not one of {}", name, fmt::join(outcome_names, ", ")));
    query.add_outcomes(io::to_protobuf(*outcome));
  }
  return query;
}

/// The journal of a running daemon, or the file of one that is not.
class JournalReader {
 public:
  explicit JournalReader(const JournalOptions& options)
      : query_(query_for(options)), file_(app::journal_path(options.state_directory)) {
    if (options.state_directory.empty()) daemon_.emplace(options.socket);
  }

  template <class Visit>
  void for_each_page(v1::GetJournal::Part part, const Visit& visit) {
    query_.set_part(part);
    do {
      const v1::JournalPage page = daemon_ ? daemon_->journal(query_) : read_file_page();
      if (!page.problem().empty()) throw Error(page.problem());
      visit(page);
      query_.set_cursor(page.next());
    } while (!query_.cursor().empty());
  }

 private:
  /// The file is locked only for a page, so that a slow reader of the output cannot shut out a daemon.
  v1::JournalPage read_file_page() const {
    try {
      return app::JournalFile(file_, false).read(query_);
    } catch (const app::DatabaseError& error) {
      throw Error(
          fmt::format("cannot read {}: {}", file_.string(),
                      error.code == SQLITE_BUSY ? "a daemon has it open, so give --socket" : error.what()));
    }
  }

  v1::GetJournal query_;
  std::filesystem::path file_;
  std::optional<io::DaemonClient> daemon_;
};

std::string seconds_text(int64_t time) {
  return to_iso8601(io::time_from_protobuf(time)).substr(0, 19) + 'Z';
}

std::string line_for(const v1::JournalRow& row, bool as_json) {
  const std::string_view outcome = name_of(outcome_of(row));
  const std::optional<uint64_t> psid = row.has_psid() ? std::optional(row.psid()) : std::nullopt;
  if (!as_json) {
    const std::string line = fmt::format("{}  {:<18} {:<14} {:<16} {:>7}  {}", seconds_text(row.time()),
                                         row.sender_name().empty() ? row.sender() : row.sender_name(),
                                         service_title(psid), outcome, row.count(), row.reason());
    return printable(trimmed(line)) + '\n';
  }
  Json json = {{"time", to_iso8601(io::time_from_protobuf(row.time()))},
               {"sender", row.sender()},
               {"psid", psid ? Json(*psid) : Json()},
               {"outcome", outcome},
               {"count", row.count()}};
  if (!row.sender_name().empty()) json["sender_name"] = row.sender_name();
  if (!row.reason().empty()) json["reason"] = row.reason();
  return json.dump() + '\n';
}

std::string line_for(const v1::JournalEvent& event, bool as_json) {
  if (!as_json) {
    return printable(fmt::format("{}  {:<15} {}{}{}", seconds_text(event.time()), event.kind(),
                                 sender_title(event.sender(), event.sender_name()),
                                 event.sender().empty() ? "" : " ", event.text())) +
           '\n';
  }
  Json json = {{"time", to_iso8601(io::time_from_protobuf(event.time()))},
               {"event", event.kind()},
               {"text", event.text()}};
  if (!event.sender().empty()) json["sender"] = event.sender();
  if (!event.sender_name().empty()) json["sender_name"] = event.sender_name();
  return json.dump() + '\n';
}

void write_frames(JournalReader& reader, const std::string& path) {
  refuse_to_replace_key("--write", path);
  std::optional<PcapngWriter> capture;
  uint64_t frames = 0;
  reader.for_each_page(v1::GetJournal::PART_FRAMES, [&](const v1::JournalPage& page) {
    for (const v1::JournalFrame& kept : page.frames()) {
      if (frames++ == 0) capture.emplace(path);
      capture.value().write({static_cast<uint16_t>(kept.link_type()),
                             {kept.frame().begin(), kept.frame().end()},
                             kept.frame().size(),
                             io::time_from_protobuf(kept.time()),
                             {kept.verdict()}});
    }
  });
  if (!capture)
    throw Error(
        "the journal has no such frames; it keeps some only if journal.keep_frames is refused or all");
  capture->flush();
  print(fmt::format("Wrote {} to {}\n", counted(frames, "frame"), printable(path)));
}

}  // namespace

int journal(const JournalOptions& options) {
  JournalReader reader(options);
  if (!options.capture.empty()) {
    write_frames(reader, options.capture);
  } else if (!options.report.empty()) {
    refuse_to_replace_key("--report", options.report);
    JournalReport report;
    for (const auto part : {v1::GetJournal::PART_COUNTS, v1::GetJournal::PART_EVENTS})
      reader.for_each_page(part, std::bind_front(&JournalReport::add, &report));
    write_file(options.report, as_bytes(report.html()));
  } else {
    bool is_empty = true;
    reader.for_each_page(options.events ? v1::GetJournal::PART_EVENTS : v1::GetJournal::PART_COUNTS,
                         [&](const v1::JournalPage& page) {
                           std::string lines;
                           for (const v1::JournalRow& row : page.rows()) lines += line_for(row, options.json);
                           for (const v1::JournalEvent& event : page.events())
                             lines += line_for(event, options.json);
                           is_empty = is_empty && lines.empty();
                           print(lines);
                         });
    if (is_empty)
      io::log::warning(std::string("the journal has nothing that matches") +
                       (options.senders.empty() ? "" : "; `v2xauth top` lists the senders"));
  }
  return 0;
}

}  // namespace v2xauth::cli
