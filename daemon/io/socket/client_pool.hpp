#pragma once

#include <list>

#include "io/log.hpp"
#include "io/socket/client_connection.hpp"
#include "io/socket/listening_socket.hpp"

namespace v2xauth::io {

struct ServerSettings {
  size_t max_clients = 512;
  /// The size of each client's queue, in addition to its socket's buffer.
  size_t client_queue_bytes = size_t{1} << 20;
  SocketAccess access;
  const char* name_of_max_clients = "output.max_clients";
  /// If set, only subscribers count against `max_clients`, and the pool's owner enforces that. Beyond a few
  /// more connections, the one that has been idle longest makes way. Sockets start with a small buffer.
  bool is_for_subscribers = false;
};

/// A listening socket, with the clients that it has accepted.
class ClientPool {
 public:
  ClientPool(const std::string& path, EventLoop& loop, ServerSettings settings,
             ClientConnection::RequestHandler on_request);

  /// A closed client stays until the next accept, so that none is destroyed inside its own handler.
  std::list<ClientConnection>& clients() { return clients_; }
  const std::list<ClientConnection>& clients() const { return clients_; }
  v1::Clients count() const;
  /// Refuses a client because there are too many.
  void turn_away(ClientConnection& client);
  size_t max_clients() const { return settings_.max_clients; }

 private:
  void accept();

  ListeningSocket socket_;
  EventLoop& loop_;
  ServerSettings settings_;
  ClientConnection::RequestHandler on_request_;
  EventLoop::Watch watch_;
  ClientConnection::Scratch scratch_;
  std::list<ClientConnection> clients_;
  uint64_t missed_by_past_clients_ = 0;
  log::RateLimited refusal_log_;
};

}  // namespace v2xauth::io
