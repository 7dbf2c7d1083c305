#pragma once

#include "base/reader.hpp"

/// Wireshark's link type for a packet without lower layers. Its header is tags, one naming the dissector.
namespace v2xauth::link {

constexpr uint16_t exported_pdu_link_type = 252;
constexpr uint16_t dissector_name_tag = 12;
constexpr std::string_view dot2_dissector = "ieee1609dot2.data";

/// Reads the tags. Anything but IEEE 1609.2 is `ignored`.
inline void read_exported_pdu(Reader& in) {
  in.entering("exported PDU");
  bool is_dot2 = false;
  for (uint16_t tag = 1; tag != 0;) {
    tag = in.u16();
    const std::string_view value = as_text(in.take(in.u16()));
    if (tag == dissector_name_tag) is_dot2 = value.substr(0, value.find('\0')) == dot2_dissector;
  }
  if (!is_dot2) in.refuse(Outcome::ignored, "not IEEE 1609.2");
}

}  // namespace v2xauth::link
