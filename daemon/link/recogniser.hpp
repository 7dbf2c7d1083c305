#pragma once

#include "link/envelope.hpp"

/// Tells a frame's form from its bytes. A wrong guess can only refuse: whatever is taken for the packet must
/// still bear a good signature.
namespace v2xauth::link {

/// Reads the layers of the first framing that leads to a packet, and sets `is_recognised`. Failing that, it
/// reads those of the framing that the first bytes suggest, so that the error is about the right header.
/// Returns false if the bytes must not even be tried as a bare packet.
bool read_recognised(Reader& in, const PacketLength& packet_length, Envelope& envelope);

/// Whether the bytes are V2X or SEND beyond reasonable doubt, though they may be cut short or wrapped in an
/// unknown header.
bool looks_like_frame(ByteView bytes, const PacketLength& packet_length);

/// Returns where IEEE 1609.2 signed data starts, wherever that is in the bytes.
std::optional<size_t> find_signed_data(ByteView bytes);

/// The refusal for bytes of no known form, which shows the first of them.
Refusal unknown_start(ByteView bytes);

/// Shortens those bytes in such a refusal's detail to two, since more could be a vehicle's address or id.
std::string without_frame_bytes(std::string_view detail);

/// Returns where the packet in `envelope` ends in `frame`, or 0 if it is cut short or does not say.
size_t end_of_packet(ByteView frame, const Envelope& envelope, const PacketLength& packet_length);

/// Returns the next frame, if one follows that packet. Padding or a checksum gives an empty view.
ByteView frame_after(ByteView frame, const Envelope& envelope, const PacketLength& packet_length);

}  // namespace v2xauth::link
