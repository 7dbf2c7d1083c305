#pragma once

#include <chrono>

#include "base/files.hpp"
#include "v2xauth.pb.h"

namespace v2xauth::io {

/// Calls `visit` with each record of a reply, whether or not the daemon sends several to a packet.
template <class Visit>
void for_each_record(const v1::Reply& reply, const Visit& visit) {
  if (reply.has_record()) visit(reply.record());
  for (const v1::Record& record : reply.records().record()) visit(record);
}

/// An application's end of the daemon's socket. Every failure is an Error that names the socket.
class DaemonClient {
 public:
  /// This wait is long enough for a daemon that was started at the same moment.
  static constexpr std::chrono::seconds start_up_patience{2};

  /// Waits up to `patience` for a daemon to listen there.
  explicit DaemonClient(std::string path, std::chrono::seconds patience = {});

  /// Returns once the daemon has confirmed the subscription, so that no later message is missed.
  void subscribe(const v1::Subscribe& subscription);
  /// A client that has subscribed must not call this.
  v1::Statistics statistics();
  v1::JournalPage journal(const v1::GetJournal& query);
  /// Needs the signing socket. If the daemon refuses to sign, the Error has its reason.
  Bytes sign(const v1::Sign& message);
  /// Returns the new certificate's HashedId8, or throws an Error with the daemon's reason.
  Bytes change_pseudonym(const v1::ChangePseudonym& step);

  /// Needs the control socket.
  v1::Reloaded reload();

  /// The descriptor is readable when receive() has something to return.
  int descriptor() const { return socket_.get(); }
  /// Returns null on a timeout or a signal. The reply is valid until the next call.
  const v1::Reply* receive(std::chrono::milliseconds timeout);

 private:
  const v1::Reply& ask(v1::Request request, std::chrono::seconds timeout = std::chrono::seconds(10));

  std::string path_;
  FileDescriptor socket_;
  Bytes buffer_;
  /// Each reply is built in this memory, which spares an allocation for each field of each record.
  Bytes arena_memory_ = Bytes(size_t{1} << 19);
  std::optional<google::protobuf::Arena> arena_;
};

}  // namespace v2xauth::io
