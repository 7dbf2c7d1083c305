#include "tools/cli/flag_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "base/error.hpp"

namespace v2xauth::cli {

WallTime time_flag(std::string_view flag, const std::optional<std::string>& text, WallTime otherwise) {
  if (!text) return otherwise;
  const std::optional<WallTime> time = from_iso8601(*text);
  if (time && *time >= from_iso8601("2005-01-01") && *time < from_iso8601("2100-01-01")) return *time;
  throw Error(fmt::format("{}: \"{}\" is not an ISO 8601 time in the years 2005 to 2099", flag, *text));
}

Bytes hex_flag(std::string_view flag, std::string_view text) {
  if (auto bytes = from_hex(text)) return *bytes;
  throw Error(fmt::format("{}: \"{}\" is not whole bytes of hex", flag, text));
}

std::vector<double> numbers_flag(std::string_view flag, std::string text, std::string_view form, size_t least,
                                 size_t most) {
  const std::string problem = fmt::format("{}: \"{}\" is not {}", flag, text, form);
  std::replace(text.begin(), text.end(), ',', ' ');
  std::istringstream words(text);
  std::vector<double> numbers;
  for (double number = 0; words >> number;) numbers.push_back(number);
  if (!words.eof() || numbers.size() < least || numbers.size() > most) throw Error(problem);
  return numbers;
}

std::vector<wire::Position> positions_flag(std::string_view flag, std::span<const double> degrees) {
  const auto units = [](double value) {
    return static_cast<int32_t>(std::lround(value * wire::Position::units_per_degree));
  };
  std::vector<wire::Position> positions;
  for (size_t i = 0; i < degrees.size(); i += 2) {
    if (i + 1 == degrees.size() || std::abs(degrees[i]) > 90 || std::abs(degrees[i + 1]) > 180) {
      throw Error(fmt::format(
          "{}: each position is a latitude from -90 to 90 and a longitude from -180 to 180", flag));
    }
    positions.push_back({units(degrees[i]), units(degrees[i + 1])});
  }
  return positions;
}

}  // namespace v2xauth::cli
