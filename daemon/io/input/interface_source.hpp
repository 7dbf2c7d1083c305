#pragma once

#include "io/netlink/link_watch.hpp"
#include "io/input/source.hpp"

namespace v2xauth::io {

struct CaptureSettings {
  bool promiscuous;
  size_t buffer_bytes;
};

/// Captures incoming GeoNetworking, WSMP and Neighbor Discovery on the interface of this name, whenever there
/// is one. With `opens_at_once`, which takes tens of milliseconds, it throws Error if the interface is up and
/// cannot be opened.
std::unique_ptr<Source> make_interface_source(const std::string& name, const CaptureSettings& capture,
                                              EventLoop& loop, LinkWatch& links, pipeline::Pipeline& pipeline,
                                              bool opens_at_once);

/// Throws Error if the privilege is missing, whether or not there is such an interface.
void check_capture_privilege(const std::string& name);

}  // namespace v2xauth::io
