#pragma once

#include "base/reader.hpp"

/// Parses frames captured in monitor mode. The FCS flag is ignored, since an FCS may follow whatever it says.
/// That is safe: a packet's own encoding gives its length, and its signature protects its content.
namespace v2xauth::link {

/// Both read a data frame's headers and return the EtherType, which follows LLC/SNAP in Europe and stands
/// alone in the US. Frames of other types are `ignored`.
uint16_t read_802_11(Reader& in);
uint16_t read_radiotap_and_802_11(Reader& in);

}  // namespace v2xauth::link
