#pragma once

#include "base/reader.hpp"

/// Frames as a radio in monitor mode hears them. A checksum may follow a frame whatever the flags say, so
/// they are not asked: each packet ends by its own structure, and its signature covers it.
namespace v2xauth::link {

/// These read the headers of a data frame, with LLC/SNAP as in Europe or a bare EtherType as in the US,
/// and return that EtherType. Any other frame is refused as ignored.
uint16_t read_802_11(Reader& in);
uint16_t read_radiotap_and_802_11(Reader& in);

}  // namespace v2xauth::link
