#include "tools/cli/common/flag_values.hpp"

#include <fmt/format.h>

#include <algorithm>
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
  for (std::string word; words >> word;) {
    std::istringstream digits(word);
    if (!(digits >> numbers.emplace_back()) || !digits.eof()) throw Error(problem);
  }
  if (numbers.size() < least || numbers.size() > most) throw Error(problem);
  return numbers;
}

std::vector<link::Position> positions_flag(std::string_view flag, std::span<const double> degrees) {
  std::vector<link::Position> positions;
  for (size_t i = 0; i < degrees.size(); i += 2) {
    const std::optional<link::Position> position =
        i + 1 < degrees.size() ? link::position_in_degrees(degrees[i], degrees[i + 1]) : std::nullopt;
    if (!position) {
      throw Error(fmt::format(
          "{}: each position is a latitude from -90 to 90 and a longitude from -180 to 180", flag));
    }
    positions.push_back(*position);
  }
  return positions;
}

}  // namespace v2xauth::cli
