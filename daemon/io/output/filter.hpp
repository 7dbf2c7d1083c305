#pragma once

#include "scheme/record.hpp"

namespace v2xauth::io {

/// What a filter looks at in a record.
struct Traits {
  explicit Traits(const scheme::Record& record);

  std::optional<IpAddress> sender;
  /// The sender's name, or the input's if the frame is no datagram.
  std::string name;
  std::string_view type;
  Bytes ssp;
};

/// Chooses messages for a forward or a subscription. A message must pass each part that is set.
struct Filter {
  /// Sorted.
  std::vector<uint64_t> psids;
  std::vector<IpAddress> addresses;
  std::vector<std::string> names;
  std::vector<std::string> types;
  /// Both have the same length.
  Bytes ssp_value;
  Bytes ssp_mask;
  /// Also pass a momentary message's first copy from each further sender.
  bool copies = false;

  bool operator==(const Filter&) const = default;

  // The next three throw an Error that says what is wrong.
  void add_sender(std::string_view address_or_name);
  void add_type(std::string_view name);
  /// Takes hex as VALUE/MASK. Without a mask, all bits of the value count.
  void set_ssp(std::string_view text);

  bool takes_psid(uint64_t psid) const { return psids.empty() || std::ranges::binary_search(psids, psid); }
  bool needs_traits() const {
    return !addresses.empty() || !names.empty() || !types.empty() || !ssp_mask.empty();
  }
  bool takes(const Traits& traits) const;
};

}  // namespace v2xauth::io
