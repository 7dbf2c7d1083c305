#pragma once

#include "io/socket/client_pool.hpp"
#include "pipeline/pipeline.hpp"

namespace v2xauth::io {

/// Sends verified messages to a socket's clients, and labelled ones to those that ask. Also answers requests.
class SocketServer final : public pipeline::Sink {
 public:
  SocketServer(const std::string& path, EventLoop& loop, ServerSettings settings,
               std::function<v1::Statistics()> read_statistics);

  void consume(const scheme::Record& record, SteadyTime deadline) override;
  bool wants(link::ServiceId service) const override;

  v1::Clients clients() const { return pool_.count(); }
  /// Whether anything is waiting for room in a client's socket.
  bool has_backlog() const { return std::ranges::any_of(pool_.clients(), &ClientConnection::has_backlog); }

 private:
  ClientConnection::Body encode(const scheme::Record& record, bool with_signed_bytes);
  void answer(ClientConnection& client, const v1::Request& request);

  std::function<v1::Statistics()> read_statistics_;
  ClientPool pool_;
  v1::Reply record_reply_;
  /// Buffers for records without and with the signed bytes. Each is reused unless a client's queue holds it.
  std::array<std::shared_ptr<std::string>, 2> bodies_;
};

}  // namespace v2xauth::io
