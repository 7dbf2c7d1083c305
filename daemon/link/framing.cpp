#include "link/framing.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "link/capture_headers.hpp"

namespace v2xauth::link {
namespace {

/// The numbers are those of tcpdump.org's list. Where a framing has several, the first is written.
constexpr auto link_types = std::to_array<std::pair<uint16_t, Framing>>({
    {1, Framing::ethernet},
    {105, Framing::ieee802_11},
    {127, Framing::radiotap},
    {192, Framing::ppi},
    {113, Framing::linux_cooked},
    {276, Framing::linux_cooked_v2},
    {0, Framing::loopback},
    {108, Framing::loopback},
    {101, Framing::ip},
    {228, Framing::ip},
    {229, Framing::ip},
    {exported_pdu_link_type, Framing::exported_pdu},
});

constexpr auto format_names = std::to_array<std::pair<std::string_view, Framing>>({
    {"auto", Framing::automatic},
    {"1609.2", Framing::bare},
    {"wsmp", Framing::wsmp},
    {"geonetworking", Framing::geonetworking},
    {"ethernet", Framing::ethernet},
    {"802.11", Framing::ieee802_11},
    {"radiotap", Framing::radiotap},
    {"tzsp", Framing::tzsp},
    {"commsignia", Framing::commsignia},
});

}  // namespace

Framing framing_of_link_type(int link_type) {
  for (const auto& [number, framing] : link_types) {
    if (number == link_type) return framing;
  }
  return Framing::unknown;
}

std::optional<uint16_t> link_type_of(Framing framing) {
  for (const auto& [number, other] : link_types) {
    if (other == framing) return number;
  }
  return std::nullopt;
}

Framing framing_named(std::string_view name) {
  std::string names;
  for (const auto& [known, framing] : format_names) {
    if (lower_case(name) == known) return framing;
    names.append(names.empty() ? "" : known == format_names.back().first ? " or " : ", ").append(known);
  }
  throw Error(fmt::format("the format \"{}\" must be {}", name, names));
}

}  // namespace v2xauth::link
