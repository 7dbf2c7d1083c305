#include "io/socket/socket_server.hpp"

#include "io/socket/protobuf_forms.hpp"

namespace v2xauth::io {

SocketServer::SocketServer(const std::string& path, EventLoop& loop, ServerSettings settings,
                           std::function<v1::Statistics()> read_statistics)
    : read_statistics_(std::move(read_statistics)),
      pool_(path, loop, settings,
            [this](ClientConnection& client, const v1::Request& request) { answer(client, request); }) {}

void SocketServer::consume(const scheme::Record& record, SteadyTime deadline) {
  if (record.outcome != Outcome::verified && record.labels.empty()) return;
  // The record is encoded at most once with the signed bytes, and once without.
  ClientConnection::Body plain;
  ClientConnection::Body with_signed_bytes;
  for (ClientConnection& client : pool_.clients()) {
    if (!(record.neighbor != nullptr ? client.wants_neighbor_discovery()
                                     : client.wants(record.psid, record.labels)))
      continue;
    ClientConnection::Body& body = client.wants_signed_bytes() ? with_signed_bytes : plain;
    if (!body) body = encode(record, client.wants_signed_bytes());
    client.send_record(body, deadline);
  }
}

ClientConnection::Body SocketServer::encode(const scheme::Record& record, bool with_signed_bytes) {
  v1::Record& message = *record_reply_.mutable_record();
  to_protobuf(record, message);
  if (with_signed_bytes) message.mutable_signed_bytes()->assign(as_text(record.signed_bytes));
  std::shared_ptr<std::string>& body = bodies_.at(with_signed_bytes ? 1 : 0);
  if (body.use_count() != 1) body = std::make_shared<std::string>();
  record_reply_.SerializeToString(body.get());
  return body;
}

bool SocketServer::wants(link::ServiceId service) const {
  return std::ranges::any_of(pool_.clients(), [&](const ClientConnection& client) {
    return service.psid ? client.wants(service.psid, {}) : client.wants_neighbor_discovery();
  });
}

void SocketServer::answer(ClientConnection& client, const v1::Request& request) {
  v1::Reply reply;
  if (request.has_subscribe()) {
    client.subscribe(request.subscribe());
    reply.mutable_subscribed();
  } else if (request.has_get_statistics()) {
    *reply.mutable_statistics() = read_statistics_();
    // Only dozens of inputs with very long names can make the reply too large.
    constexpr size_t room_for_own_fields = 32;
    if (reply.ByteSizeLong() + room_for_own_fields > limits::reply_bytes) {
      reply.mutable_statistics()->clear_service();
      for (v1::Figure& figure : *reply.mutable_statistics()->mutable_figures()) {
        if (!figure.label().empty()) figure.clear_values();
      }
    }
  } else {
    client.refuse(request.has_sign()     ? "this socket does not sign; that takes the one at sign.socket"
                  : request.has_reload() ? "this socket only reads; a reload takes the control socket"
                                         : "the request is of a kind that this daemon does not know");
    return;
  }
  client.send_reply(reply);
}

}  // namespace v2xauth::io
