#pragma once

#include "io/event_loop.hpp"
#include "io/source.hpp"

namespace v2xauth::io {

/// Takes one bare IEEE 1609.2 packet from each datagram. Throws Error if it cannot bind.
std::unique_ptr<Source> make_udp_source(const std::string& address, EventLoop& loop,
                                        pipeline::Pipeline& pipeline);

}  // namespace v2xauth::io
