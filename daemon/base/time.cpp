#include "base/time.hpp"

#include <algorithm>
#include <regex>

namespace v2xauth {
namespace {

namespace chrono = std::chrono;

constexpr int64_t last_second_of_9999 = 253'402'300'799;

void append_digits(std::string& to, int64_t value, size_t width, char after) {
  to.append(width + 1, after);
  for (size_t i = 0; i < width; ++i, value /= 10) to[to.size() - 2 - i] = static_cast<char>('0' + value % 10);
}

}  // namespace

WallTime from_unix(int64_t seconds, int64_t microseconds) {
  return WallTime(chrono::seconds(std::clamp<int64_t>(seconds, 0, last_second_of_9999)) +
                  Microseconds(std::clamp<int64_t>(microseconds, 0, 999'999)));
}

void append_iso8601(std::string& to, WallTime time) {
  time = std::clamp(time, WallTime(), from_unix(last_second_of_9999, 999'999));
  const auto midnight = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss clock(time - midnight);
  append_digits(to, static_cast<int>(date.year()), 4, '-');
  append_digits(to, static_cast<unsigned>(date.month()), 2, '-');
  append_digits(to, static_cast<unsigned>(date.day()), 2, 'T');
  append_digits(to, clock.hours().count(), 2, ':');
  append_digits(to, clock.minutes().count(), 2, ':');
  append_digits(to, clock.seconds().count(), 2, '.');
  append_digits(to, clock.subseconds().count(), 6, 'Z');
}

std::string to_iso8601(WallTime time) {
  std::string text;
  append_iso8601(text, time);
  return text;
}

std::optional<WallTime> from_iso8601(std::string_view text) {
  static const std::regex form(R"((\d{4})-?(\d\d)-?(\d\d))"
                               R"((?:[Tt ]([01]\d|2[0-3]):?([0-5]\d)(?::?([0-5]\d|60)(?:[.,](\d{1,9}))?)?)"
                               R"( ?(?:[Zz]|UTC|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?)?)");
  enum Group {
    year = 1,
    month,
    day,
    hour,
    minute,
    second,
    fraction,
    offset_sign,
    offset_hour,
    offset_minute
  };
  std::match_results<std::string_view::const_iterator> groups;
  if (!std::regex_match(text.begin(), text.end(), groups, form)) return std::nullopt;
  const auto number = [&](Group group) { return groups[group].matched ? std::stoi(groups[group]) : 0; };

  const auto date = chrono::year(number(year)) / number(month) / number(day);
  if (!date.ok()) return std::nullopt;
  const Microseconds subseconds(std::stoi((groups[fraction].str() + "000000").substr(0, 6)));
  const auto offset = chrono::hours(number(offset_hour)) + chrono::minutes(number(offset_minute));
  return chrono::sys_days(date) + chrono::hours(number(hour)) + chrono::minutes(number(minute)) +
         chrono::seconds(number(second)) + subseconds + (groups[offset_sign] == "-" ? offset : -offset);
}

}  // namespace v2xauth
