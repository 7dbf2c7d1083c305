#pragma once

#include "base/reader.hpp"

/// The headers that libpcap puts in place of a link's own, as in a capture on "any". Each function returns
/// the EtherType of what follows.
namespace v2xauth::link {

inline uint16_t read_linux_cooked(Reader& in) {
  in.entering("Linux cooked capture");
  in.skip(14);
  return in.u16();
}

inline uint16_t read_linux_cooked_v2(Reader& in) {
  in.entering("Linux cooked capture");
  const uint16_t ethertype = in.u16();
  in.skip(18);
  return ethertype;
}

}  // namespace v2xauth::link
