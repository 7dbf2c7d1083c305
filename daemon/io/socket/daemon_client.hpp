#pragma once

#include <chrono>

#include "base/files.hpp"
#include "v2xauth.pb.h"

namespace v2xauth::io {

/// An application's end of the daemon's socket. Every failure is an Error that names the socket.
class DaemonClient {
 public:
  /// Enough for a daemon that was started at the same moment.
  static constexpr std::chrono::seconds start_up_patience{2};

  /// Waits up to `patience` for a daemon to listen there.
  explicit DaemonClient(std::string path, std::chrono::seconds patience = {});

  /// Returns once the daemon has confirmed it, so that no later message is missed.
  void subscribe(const v1::Subscribe& subscription);
  /// Not for a client that has subscribed.
  v1::Statistics statistics();
  /// For the signing socket. The Error for a message that is refused is the daemon's reason.
  Bytes sign(const v1::Sign& message);

  /// For the control socket.
  v1::Reloaded reload();

  /// Readable when receive() has something.
  int descriptor() const { return socket_.get(); }
  /// Null if nothing came in time or a signal did. The reply lasts until the next call.
  const v1::Reply* receive(std::chrono::milliseconds timeout);

 private:
  const v1::Reply& ask(v1::Request request, std::chrono::seconds timeout = std::chrono::seconds(10));

  std::string path_;
  FileDescriptor socket_;
  Bytes buffer_;
  v1::Reply reply_;
};

}  // namespace v2xauth::io
