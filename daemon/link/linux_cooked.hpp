#pragma once

#include "base/reader.hpp"

/// Both read the pseudo-header that libpcap writes for the "any" device, and return the next EtherType.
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
