#pragma once

#include "api/v2xauth.h"
#include "link/framing.hpp"

namespace v2xauth::api {

struct PublicFraming {
  int32_t number;
  /// As the Python package spells it.
  std::string_view name;
  link::Framing framing;
};

inline constexpr auto framings = std::to_array<PublicFraming>({
    {V2XAUTH_FRAMING_AUTO, "auto", link::Framing::automatic},
    {V2XAUTH_FRAMING_BARE, "bare", link::Framing::bare},
    {V2XAUTH_FRAMING_WSMP, "wsmp", link::Framing::wsmp},
    {V2XAUTH_FRAMING_GEONETWORKING, "geonetworking", link::Framing::geonetworking},
    {V2XAUTH_FRAMING_ETHERNET, "ethernet", link::Framing::ethernet},
    {V2XAUTH_FRAMING_COMMSIGNIA, "commsignia", link::Framing::commsignia},
    {V2XAUTH_FRAMING_IEEE802_11, "ieee802_11", link::Framing::ieee802_11},
    {V2XAUTH_FRAMING_RADIOTAP, "radiotap", link::Framing::radiotap},
    {V2XAUTH_FRAMING_LINUX_COOKED, "linux_cooked", link::Framing::linux_cooked},
    {V2XAUTH_FRAMING_LINUX_COOKED_V2, "linux_cooked_v2", link::Framing::linux_cooked_v2},
    {V2XAUTH_FRAMING_EXPORTED_PDU, "exported_pdu", link::Framing::exported_pdu},
    {V2XAUTH_FRAMING_UNKNOWN, "unknown", link::Framing::unknown},
    {V2XAUTH_FRAMING_PPI, "ppi", link::Framing::ppi},
    {V2XAUTH_FRAMING_LOOPBACK, "loopback", link::Framing::loopback},
    {V2XAUTH_FRAMING_IP, "ip", link::Framing::ip},
    {V2XAUTH_FRAMING_TZSP, "tzsp", link::Framing::tzsp},
});

static_assert(framings.size() == static_cast<size_t>(link::Framing::unknown) + 1,
              "every framing needs a public number");

}  // namespace v2xauth::api
