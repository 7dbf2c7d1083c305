#pragma once

#include "io/event_loop.hpp"
#include "io/source.hpp"

namespace v2xauth::io {

/// Takes one frame from each datagram. `address` is as udp_input() reads it. Throws Error if it cannot bind.
std::unique_ptr<Source> make_udp_source(const std::string& address, EventLoop& loop,
                                        pipeline::Pipeline& pipeline);

}  // namespace v2xauth::io
