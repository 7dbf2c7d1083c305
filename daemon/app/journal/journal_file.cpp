#include "app/journal/journal_file.hpp"

#include <fmt/format.h>

#include "base/endpoint.hpp"
#include "link/writer.hpp"

namespace v2xauth::app {
namespace {

constexpr int64_t journal_version = 1;
constexpr int64_t page_bytes = 512;
constexpr int64_t microseconds_in_a_minute = 60'000'000;
/// A kept frame takes its bytes, its verdict and this much more, rounded up to whole pages at worst.
constexpr int64_t frame_overhead = 64 + page_bytes - 1;

/// Edge boxes have flash memory, so this writes as little as it can: small pages, one row for each minute,
/// and no shared index file. It waits for the disk only at checkpoints, which a power cut cannot corrupt.
constexpr const char* set_up = R"(
  PRAGMA page_size = 512; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY;
  PRAGMA wal_autocheckpoint = 250; PRAGMA journal_size_limit = 262144;)";
constexpr const char* tables = R"(
  BEGIN;
  CREATE TABLE minutes (minute INTEGER PRIMARY KEY, counts BLOB);
  CREATE TABLE reasons (hour INTEGER, sender TEXT, psid INTEGER, outcome INTEGER, reason TEXT,
                        PRIMARY KEY (hour, sender, psid, outcome)) WITHOUT ROWID;
  CREATE TABLE names (sender TEXT PRIMARY KEY, name TEXT) WITHOUT ROWID;
  CREATE TABLE events (id INTEGER PRIMARY KEY, time INTEGER, sender TEXT, kind TEXT, text TEXT);
  CREATE TABLE frames (id INTEGER PRIMARY KEY, time INTEGER, sender TEXT, psid INTEGER, outcome INTEGER,
                       link_type INTEGER, verdict TEXT, frame BLOB);
  PRAGMA user_version = 1;
  COMMIT;)";

}  // namespace

JournalFile::JournalFile(const std::filesystem::path& path, bool may_create) : database_(path, may_create) {
  database_.run_script("PRAGMA busy_timeout = 1000; PRAGMA locking_mode = EXCLUSIVE");
  const int64_t version = database_.run("PRAGMA user_version");
  if (version > journal_version) {
    throw Error(
        fmt::format("the journal {} is of version {}, and this release knows only version {}; upgrade, move "
                    "it away, or set journal.enabled = false",
                    path.string(), version, journal_version));
  }
  database_.run_script(set_up);
  if (version == 0) database_.run_script(tables);
}

std::string JournalFile::encode(const Counts& counts) {
  v1::JournalMinute minute;
  std::map<std::pair<int64_t, int64_t>, uint64_t> columns;
  const std::string* sender = nullptr;
  for (const auto& [series, count] : counts) {
    if (sender == nullptr || *sender != series.sender) {
      const std::optional<IpAddress> address = IpAddress::parse(*(sender = &series.sender));
      v1::JournalMinute::OfSender& added = *minute.add_senders();
      address && address->is_ipv4()
          ? added.set_ipv4_address(static_cast<uint32_t>(big_endian(address->own_bytes())))
          : added.set_text(*sender);
    }
    const auto [column, is_new] = columns.try_emplace({series.psid, series.outcome}, columns.size());
    if (is_new) {
      minute.add_psids(series.psid);
      minute.add_outcomes(static_cast<v1::Outcome>(series.outcome));
    }
    minute.mutable_senders()->rbegin()->add_cells(column->second);
    minute.mutable_senders()->rbegin()->add_cells(count);
  }
  return minute.SerializeAsString();
}

JournalFile::Counts JournalFile::decode(const std::string& blob) {
  const auto require = [](bool holds) {
    if (!holds) throw DatabaseError("the counts of a minute are damaged", SQLITE_CORRUPT);
  };
  v1::JournalMinute minute;
  require(minute.ParseFromString(blob) && minute.psids_size() == minute.outcomes_size());
  Counts counts;
  for (const v1::JournalMinute::OfSender& of : minute.senders()) {
    const std::string sender = of.has_ipv4_address()
                                   ? IpAddress::of(link::Writer().u32(of.ipv4_address()).bytes()).text()
                                   : of.text();
    for (int cell = 0; cell + 1 < of.cells_size(); cell += 2) {
      require(of.cells(cell) < static_cast<uint64_t>(minute.psids_size()));
      const auto column = static_cast<int>(of.cells(cell));
      counts[{sender, minute.psids(column), minute.outcomes(column)}] += of.cells(cell + 1);
    }
  }
  return counts;
}

void JournalFile::note_name(const std::string& sender, const std::string& name) {
  if (!name.empty())
    database_.run("INSERT INTO names VALUES (?1, ?2) ON CONFLICT DO UPDATE SET name = ?2 WHERE name != ?2",
                  sender, name);
}

void JournalFile::add(const JournalEntries& entries) {
  if (!database_.is_in_transaction()) database_.run("BEGIN");
  const int64_t minute = entries.minute.time_since_epoch().count();
  if (!entries.counts.empty()) {
    Counts counts;
    if (Database::Rows earlier = database_.query("SELECT counts FROM minutes WHERE minute = ?", minute);
        earlier.next())
      counts = decode(earlier.text(0));
    // A flood from made-up addresses must not push the past out of the journal.
    constexpr int64_t most_reasons_in_an_hour = 2048;
    constexpr size_t most_series_of_refusals = 8192;
    int64_t reasons = database_.run("SELECT count(*) FROM reasons WHERE hour = ?", minute / 60);
    for (const auto& [series, name, reason, frames] : entries.counts) {
      const bool has_room = counts.size() < most_series_of_refusals || counts.contains(series) ||
                            !name.empty() || series.outcome == v1::OUTCOME_VERIFIED;
      counts[has_room ? series : Series{"other", Series::no_psid, series.outcome}] += frames;
      note_name(series.sender, name);
      if (!reason.empty() && reasons < most_reasons_in_an_hour)
        reasons += database_.run("INSERT OR IGNORE INTO reasons VALUES (?, ?, ?, ?, ?) RETURNING 1",
                                 minute / 60, series.sender, series.psid, series.outcome, reason);
    }
    database_.run("INSERT OR REPLACE INTO minutes VALUES (?, ?)", minute, as_bytes(encode(counts)));
  }

  for (const JournalEntries::Event& event : entries.events) {
    note_name(event.sender, event.sender_name);
    database_.run("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", event.time.time_since_epoch().count(),
                  event.sender, event.kind, event.text);
  }
  for (const JournalEntries::Frame& frame : entries.frames) {
    database_.run("INSERT INTO frames VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                  frame.time.time_since_epoch().count(), frame.series.sender, frame.series.psid,
                  frame.series.outcome, int64_t{frame.link_type}, frame.verdict, ByteView(frame.bytes));
    if (frame_bytes_)
      *frame_bytes_ +=
          (std::ssize(frame.bytes) + std::ssize(frame.verdict) + frame_overhead) / page_bytes * page_bytes;
  }
}

int64_t JournalFile::used_bytes() {
  return page_bytes * (database_.run("PRAGMA page_count") - database_.run("PRAGMA freelist_count"));
}

void JournalFile::remove_before(int64_t minute) {
  database_.run("DELETE FROM minutes WHERE minute < ?", minute);
  database_.run("DELETE FROM reasons WHERE hour < ?", minute / 60);
  database_.run("DELETE FROM events WHERE time < ?", minute * microseconds_in_a_minute);
}

/// Frames get half of the room, so that a burst of them cannot push out the counts.
void JournalFile::make_room(int64_t most_bytes) {
  constexpr int64_t rows_at_once = 60;
  const auto bytes_before = [&](int64_t id) {
    return page_bytes *
           database_.run("SELECT total((length(frame) + length(verdict) + ?) / ?) FROM frames WHERE id < ?",
                         frame_overhead, page_bytes, id);
  };
  if (!frame_bytes_) frame_bytes_ = bytes_before(INT64_MAX);
  while (*frame_bytes_ > most_bytes / 2) {
    const int64_t end = database_.run("SELECT min(id) FROM frames") + rows_at_once;
    const int64_t freed = bytes_before(end);
    database_.run("DELETE FROM frames WHERE id < ?", end);
    frame_bytes_ = freed > 0 ? *frame_bytes_ - freed : 0;
  }
  for (int64_t before = INT64_MAX;
       used_bytes() > most_bytes && std::exchange(before, used_bytes()) > used_bytes();) {
    remove_before(database_.run("SELECT min(minute) FROM minutes") / 60 * 60 + 60);
    database_.run("DELETE FROM events WHERE id <= (SELECT max(id) FROM events) - ?", most_bytes / 1024);
  }
}

void JournalFile::commit(const JournalSettings& limits, WallTime now) {
  if (!database_.is_in_transaction()) database_.run("BEGIN");
  const int64_t hour =
      now.time_since_epoch() / std::chrono::hours(1) - 24 * static_cast<int64_t>(limits.max_days);
  // A clock that jumps far ahead must not wipe the journal, so the limit waits until that time has lasted an
  // hour.
  const auto has_lasted = [&] {
    return database_.run("SELECT 1 FROM minutes WHERE minute BETWEEN ? AND ?", 60 * hour,
                         now.time_since_epoch() / std::chrono::minutes(1) - 60) != 0;
  };
  if (std::exchange(cutoff_hour_, hour) != hour && has_lasted()) {
    remove_before(60 * hour);
    const int64_t cutoff = 60 * hour * microseconds_in_a_minute;
    if (database_.run("SELECT time < ? FROM frames ORDER BY id LIMIT 1", cutoff) != 0) {
      database_.run("DELETE FROM frames WHERE time < ?", cutoff);
      frame_bytes_.reset();
    }
  }
  // Some is left for the log, and for what is added before the next commit.
  const auto most_bytes = static_cast<int64_t>(limits.max_mib << 20);
  make_room(most_bytes - std::min<int64_t>(most_bytes / 2, 8 << 20));
  database_.run("COMMIT");
  // The file uses its free pages again, and so needs to shrink only if the limit has been lowered.
  if (page_bytes * database_.run("PRAGMA page_count") > most_bytes && used_bytes() < most_bytes - (1 << 18))
    database_.run_script("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
}

}  // namespace v2xauth::app
