#pragma once

#include <list>

#include "io/client_connection.hpp"
#include "io/listening_socket.hpp"
#include "io/log.hpp"
#include "pipeline/pipeline.hpp"

namespace v2xauth::io {

struct ServerSettings {
  size_t max_clients = 512;
  /// For each client, beyond what its socket holds.
  size_t client_queue_bytes = size_t{1} << 20;
};

/// Sends verified messages, and only those, to the clients of a socket, and answers their requests.
class SocketServer final : public pipeline::Sink {
 public:
  SocketServer(const std::string& path, EventLoop& loop, ServerSettings settings,
               std::function<pipeline::Statistics()> read_statistics);

  void consume(const schemes::Record& record, SteadyTime deadline) override;
  bool wants(uint64_t psid) const override;

 private:
  ClientConnection::Body encode(const schemes::Record& record, bool with_signed_bytes);
  void accept();
  void answer(ClientConnection& client, const v1::Request& request);
  v1::Clients count_clients() const;

  ListeningSocket socket_;
  EventLoop& loop_;
  ServerSettings settings_;
  std::function<pipeline::Statistics()> read_statistics_;
  EventLoop::Watch watch_;
  /// A closed one stays until the next is accepted, so that none is destroyed while it is running.
  std::list<ClientConnection> clients_;
  uint64_t missed_by_past_clients_ = 0;
  v1::Reply record_reply_;
  /// Without and with the signed bytes. Each is written again unless a client has kept it.
  std::array<std::shared_ptr<std::string>, 2> bodies_;
  log::RateLimited refusal_log_;
};

}  // namespace v2xauth::io
