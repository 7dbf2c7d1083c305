#pragma once

#include "base/error.hpp"
#include "io/input/source.hpp"
#include "io/loop/event_loop.hpp"

namespace v2xauth::io {

struct AddressInUse : Error {
  using Error::Error;
};

/// It can pass from one source to the next, with what it holds.
struct UdpSocket {
  FileDescriptor descriptor;
  uint32_t reported_drops = 0;
};

/// The address is as udp_input() reads it. Throws Error if it cannot be bound.
std::shared_ptr<UdpSocket> open_udp_socket(const std::string& address);

/// Takes one frame from each datagram.
std::unique_ptr<Source> make_udp_source(const std::string& name, std::shared_ptr<UdpSocket> socket,
                                        link::Framing framing, EventLoop& loop, pipeline::Pipeline& pipeline);

}  // namespace v2xauth::io
