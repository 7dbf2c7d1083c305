#include "base/spelling.hpp"

#include <algorithm>
#include <string>
#include <vector>

namespace v2xauth {
namespace {

/// The edit distance: insertions, deletions, substitutions and swaps of neighbouring letters.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector table(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& slips = table[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      slips = std::min(
          {table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + (a[i - 1] != b[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        slips = std::min(slips, table[i - 2][j - 2] + 1);
    }
  }
  return table.back().back();
}

bool is_an_end_of(std::string_view whole, std::string_view part) {
  return part.size() >= 3 && (whole.starts_with(part) || whole.ends_with(part));
}

}  // namespace

std::optional<std::string_view> nearest_name(std::string_view typed,
                                             std::span<const std::string_view> names) {
  constexpr size_t longest_compared = 64;
  std::string plain(typed.substr(0, longest_compared));
  for (char& letter : plain)
    letter = letter == '-' ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));

  std::optional<std::string_view> nearest;
  size_t fewest = SIZE_MAX;
  for (const std::string_view name : names) {
    const size_t slips = edit_distance(plain, name);
    const bool is_near = 3 * slips <= name.size() || is_an_end_of(name, plain) || is_an_end_of(plain, name);
    if (!is_near || slips >= fewest) continue;
    nearest = name;
    fewest = slips;
  }
  return nearest;
}

}  // namespace v2xauth
