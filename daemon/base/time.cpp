#include "base/time.hpp"

#include <algorithm>
#include <regex>

namespace v2xauth {
namespace {

namespace chrono = std::chrono;

constexpr int64_t last_second_of_9999 = 253'402'300'799;

/// Writes the last `width` digits of `value` from `out` on.
void put_digits(char* out, size_t width, int64_t value) {
  for (auto rest = static_cast<uint32_t>(value); width-- > 0; rest /= 10) {
    out[width] = static_cast<char>('0' + rest % 10);
  }
}

}  // namespace

WallTime from_unix(int64_t seconds, int64_t microseconds) {
  return WallTime(chrono::seconds(std::clamp<int64_t>(seconds, 0, last_second_of_9999)) +
                  Microseconds(std::clamp<int64_t>(microseconds, 0, 999'999)));
}

void write_iso8601(char* out, WallTime time) {
  time = std::clamp(time, WallTime(), from_unix(last_second_of_9999, 999'999));
  const auto midnight = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss clock(time - midnight);
  constexpr std::string_view form = "YYYY-MM-DDThh:mm:ss.uuuuuuZ";
  static_assert(form.size() == iso8601_length);
  form.copy(out, form.size());
  put_digits(out + form.find('Y'), 4, static_cast<int>(date.year()));
  put_digits(out + form.find('M'), 2, static_cast<unsigned>(date.month()));
  put_digits(out + form.find('D'), 2, static_cast<unsigned>(date.day()));
  put_digits(out + form.find('h'), 2, clock.hours().count());
  put_digits(out + form.find('m'), 2, clock.minutes().count());
  put_digits(out + form.find('s'), 2, clock.seconds().count());
  put_digits(out + form.find('u'), 6, clock.subseconds().count());
}

std::string to_iso8601(WallTime time) {
  std::string text(iso8601_length, '0');
  write_iso8601(text.data(), time);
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
