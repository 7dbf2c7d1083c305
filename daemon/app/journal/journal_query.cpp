#include <set>

#include "app/journal/journal_file.hpp"
#include "base/endpoint.hpp"
#include "base/limits.hpp"

namespace v2xauth::app {

/// Makes one page. Both its size and the rows examined for it are bounded, so that writing never waits long.
class JournalQuery {
 public:
  JournalQuery(JournalFile& file, const v1::GetJournal& request)
      : database_(file.database_),
        request_(request),
        since_(request.has_since() ? request.since() : INT64_MIN),
        until_(request.has_until() ? request.until() : INT64_MAX) {
    for (Database::Rows rows = database_.query("SELECT sender, name FROM names"); rows.next();)
      names_[rows.text(0)] = rows.text(1);
    for (const std::string& given : request.senders()) {
      const std::optional<IpAddress> address = IpAddress::parse(given);
      senders_.insert(address ? address->text() : given);
    }
    if (!cursor_.ParseFromString(request.cursor()))
      page_.set_problem("the cursor is not one from this journal");
  }

  v1::JournalPage run() {
    if (page_.problem().empty())
      request_.part() == v1::GetJournal::PART_EVENTS   ? read_events()
      : request_.part() == v1::GetJournal::PART_FRAMES ? read_frames()
                                                       : read_counts();
    return std::move(page_);
  }

 private:
  static constexpr int64_t minute_length = 60'000'000;
  static constexpr size_t most_examined = 50'000;

  std::string name_of(const std::string& sender) const {
    return names_.contains(sender) ? names_.at(sender) : "";
  }
  bool takes(const std::string& sender) const {
    return senders_.empty() || senders_.contains(sender) ||
           (names_.contains(sender) && senders_.contains(names_.at(sender)));
  }
  bool takes(const Series& series) const {
    const auto has = [](const auto& chosen, auto value) {
      return chosen.empty() || std::count(chosen.begin(), chosen.end(), value) > 0;
    };
    return takes(series.sender) && has(request_.outcomes(), series.outcome) &&
           has(request_.psids(), static_cast<uint64_t>(series.psid));
  }
  bool is_in_period(int64_t time) const { return time >= since_ && time < until_; }

  /// A cursor is the last row that was examined. For events and frames, its `count` is their id.
  bool is_full_after(const v1::JournalRow& last) {
    if (bytes_ < limits::reply_bytes - 2 * limits::frame_bytes && ++examined_ < most_examined) return false;
    page_.set_next(last.SerializeAsString());
    return true;
  }
  bool is_full_after(int64_t id) {
    cursor_.set_count(static_cast<uint64_t>(id));
    return is_full_after(cursor_);
  }
  void count_bytes(const google::protobuf::MessageLite& added) {
    bytes_ += added.ByteSizeLong() + sizeof(uint32_t);
  }

  void read_counts() {
    const bool goes_on = !request_.cursor().empty();
    const Series last{cursor_.sender(),
                      cursor_.has_psid() ? static_cast<int64_t>(cursor_.psid()) : Series::no_psid,
                      cursor_.outcome()};
    const int64_t first = std::max<int64_t>(goes_on ? cursor_.time() : since_, 0) / minute_length;
    for (Database::Rows rows = database_.query(
             "SELECT minute, counts FROM minutes WHERE minute BETWEEN ? AND ? ORDER BY minute", first,
             (std::max<int64_t>(until_, 1) - 1) / minute_length);
         rows.next();) {
      const int64_t minute = rows.number(0);
      for (const auto& [series, count] : JournalFile::decode(rows.text(1))) {
        if (goes_on && minute == first && series <= last) continue;
        v1::JournalRow row;
        row.set_time(minute * minute_length);
        row.set_sender(series.sender);
        if (series.psid != Series::no_psid) row.set_psid(static_cast<uint64_t>(series.psid));
        row.set_outcome(static_cast<v1::Outcome>(series.outcome));
        row.set_count(count);
        if (takes(series)) add_row(row, series, minute / 60);
        if (is_full_after(row)) return;
      }
    }
  }

  void add_row(const v1::JournalRow& counted, const Series& series, int64_t hour) {
    v1::JournalRow& row = *page_.add_rows() = counted;
    row.set_sender_name(name_of(series.sender));
    if (series.outcome != v1::OUTCOME_VERIFIED) {
      Database::Rows reason =
          database_.query("SELECT reason FROM reasons WHERE (hour, sender, psid, outcome) = (?, ?, ?, ?)",
                          hour, series.sender, series.psid, series.outcome);
      if (reason.next()) row.set_reason(reason.text(0));
    }
    count_bytes(row);
  }

  void read_events() {
    for (Database::Rows rows =
             database_.query("SELECT id, time, sender, kind, text FROM events WHERE id > ? ORDER BY id",
                             static_cast<int64_t>(cursor_.count()));
         rows.next();) {
      if (is_in_period(rows.number(1)) && takes(rows.text(2))) {
        v1::JournalEvent& event = *page_.add_events();
        event.set_time(rows.number(1));
        event.set_sender(rows.text(2));
        event.set_sender_name(name_of(event.sender()));
        event.set_kind(rows.text(3));
        event.set_text(rows.text(4));
        count_bytes(event);
      }
      if (is_full_after(rows.number(0))) return;
    }
  }

  void read_frames() {
    for (Database::Rows rows = database_.query("SELECT id, time, sender, psid, outcome, link_type, verdict, "
                                               "frame FROM frames WHERE id > ? ORDER BY id",
                                               static_cast<int64_t>(cursor_.count()));
         rows.next();) {
      if (is_in_period(rows.number(1)) && takes(Series{rows.text(2), rows.number(3), rows.number(4)})) {
        v1::JournalFrame& frame = *page_.add_frames();
        frame.set_time(rows.number(1));
        frame.set_link_type(static_cast<uint32_t>(rows.number(5)));
        frame.set_verdict(rows.text(6));
        frame.set_frame(rows.text(7));
        count_bytes(frame);
      }
      if (is_full_after(rows.number(0))) return;
    }
  }

  Database& database_;
  const v1::GetJournal& request_;
  int64_t since_;
  int64_t until_;
  std::map<std::string, std::string> names_;
  std::set<std::string> senders_;
  v1::JournalRow cursor_;
  v1::JournalPage page_;
  size_t bytes_ = 0;
  size_t examined_ = 0;
};

v1::JournalPage JournalFile::read(const v1::GetJournal& request) {
  return JournalQuery(*this, request).run();
}

}  // namespace v2xauth::app
