#include "io/output/filter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "link/services/message_type.hpp"

namespace v2xauth::io {

Traits::Traits(const scheme::Record& record)
    : name(record.hearing.sender ? record.sender_name : record.origin) {
  if (record.hearing.sender) sender = record.hearing.sender->address;
  if (record.psid && record.payload) type = link::type_name(*record.psid, *record.payload);
  if (record.ssp) ssp.assign(record.ssp->begin(), record.ssp->end());
}

void Filter::add_sender(std::string_view address_or_name) {
  if (trimmed(address_or_name).empty()) throw Error("a sender must be an IP address or a name");
  const std::optional<IpAddress> address = IpAddress::parse(address_or_name);
  address ? addresses.push_back(*address) : names.push_back(std::string(trimmed(address_or_name)));
}

void Filter::add_type(std::string_view name) {
  const std::vector<std::string_view> known = link::type_names();
  if (std::ranges::count(known, types.emplace_back(lower_case(trimmed(name)))) == 0)
    throw Error(fmt::format("\"{}\" is not one of the message types {}", name, fmt::join(known, ", ")));
}

void Filter::set_ssp(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '/');
  ssp_value = from_hex(parts[0]).value_or(Bytes());
  ssp_mask = parts.size() > 1 ? from_hex(parts[1]).value_or(Bytes()) : Bytes(ssp_value.size(), 0xff);
  if (parts.size() > 2 || ssp_value.empty() || ssp_value.size() != ssp_mask.size())
    throw Error(
        fmt::format("\"{}\" must be a value and a mask of the same length in hex, such as 0140/ffc0", text));
}

bool Filter::takes(const Traits& traits) const {
  const bool is_from_chosen = (traits.sender && std::ranges::count(addresses, *traits.sender) > 0) ||
                              std::ranges::count(names, traits.name) > 0;
  if (!is_from_chosen && (!addresses.empty() || !names.empty())) return false;
  if (!types.empty() && std::ranges::count(types, traits.type) == 0) return false;
  if (traits.ssp.size() < ssp_mask.size()) return false;
  for (size_t i = 0; i < ssp_mask.size(); ++i) {
    if (((traits.ssp.at(i) ^ ssp_value.at(i)) & ssp_mask[i]) != 0) return false;
  }
  return true;
}

}  // namespace v2xauth::io
