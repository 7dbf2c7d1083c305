#pragma once

#include <deque>

#include "io/loop/event_loop.hpp"
#include "scheme/record.hpp"
#include "v2xauth.pb.h"

namespace v2xauth::io {

/// The daemon's end of one client's connection, which never blocks. A record that the socket cannot take
/// waits in a bounded queue until its deadline, and is then counted as missed.
class ClientConnection {
 public:
  /// An encoded Reply that has only its body set, so that all clients can share it. A client keeps it only if
  /// its socket is full.
  using Body = std::shared_ptr<const std::string>;
  using RequestHandler = std::function<void(ClientConnection&, const v1::Request&)>;

  ClientConnection(FileDescriptor socket, EventLoop& loop, size_t queue_bytes, RequestHandler on_request);

  void subscribe(const v1::Subscribe& subscription);
  bool is_subscribed() const { return subscribed_; }
  bool wants(std::optional<uint64_t> psid, scheme::Labels labels) const;
  bool wants_neighbor_discovery() const { return subscribed_ && (names_send_ || psids_.empty()); }
  bool wants_signed_bytes() const { return with_signed_bytes_; }

  void send_record(const Body& body, SteadyTime deadline);
  void send_reply(const v1::Reply& reply);
  /// Sends the reason, if the socket has room, and closes the connection.
  void refuse(const std::string& reason);

  bool is_closed() const { return !watch_; }
  bool has_backlog() const { return !is_closed() && !queue_.empty(); }
  /// Returns a pointer for sending a reply later. The pointer expires when this object is destroyed.
  std::weak_ptr<ClientConnection*> reference() const { return self_; }
  uint64_t missed() const { return missed_; }

 private:
  struct Outgoing {
    Body body;
    SteadyTime deadline;
    uint64_t sequence;  // 0 unless it is a record.
  };

  void on_events(uint32_t events);
  void read_request();
  void drop_expired();
  void flush();
  /// Returns false if the socket is full or closed.
  bool try_send(const std::string& body, uint64_t sequence);
  void close();

  std::shared_ptr<ClientConnection*> self_ = std::make_shared<ClientConnection*>(this);
  FileDescriptor socket_;
  std::optional<EventLoop::Watch> watch_;
  RequestHandler on_request_;
  bool reading_ = true;

  bool subscribed_ = false;
  scheme::Labels labels_;
  std::vector<uint64_t> psids_;  // Sorted.
  bool names_send_ = false;
  bool with_signed_bytes_ = false;

  std::deque<Outgoing> queue_;
  size_t queue_limit_;
  size_t queued_bytes_ = 0;
  bool socket_full_ = false;
  uint64_t sequence_ = 0;
  uint64_t missed_ = 0;
  uint64_t missed_reported_ = 0;
};

}  // namespace v2xauth::io
