#include "io/socket_server.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "io/protobuf_forms.hpp"

namespace v2xauth::io {

SocketServer::SocketServer(const std::string& path, EventLoop& loop, ServerSettings settings,
                           std::function<pipeline::Statistics()> read_statistics)
    : socket_(path),
      loop_(loop),
      settings_(settings),
      read_statistics_(std::move(read_statistics)),
      watch_(loop, socket_.descriptor(), [this](uint32_t) { accept(); }) {}

void SocketServer::consume(const schemes::Record& record, SteadyTime deadline) {
  if (record.outcome != Outcome::verified && record.labels.empty()) return;
  // Each of the two forms is encoded at most once.
  ClientConnection::Body plain;
  ClientConnection::Body with_signed_bytes;
  for (ClientConnection& client : clients_) {
    if (!client.wants(record.psid, record.labels)) continue;
    ClientConnection::Body& body = client.wants_signed_bytes() ? with_signed_bytes : plain;
    if (!body) body = encode(record, client.wants_signed_bytes());
    client.send_record(body, deadline);
  }
}

ClientConnection::Body SocketServer::encode(const schemes::Record& record, bool with_signed_bytes) {
  v1::Record& message = *record_reply_.mutable_record();
  to_protobuf(record, message);
  if (with_signed_bytes) message.mutable_signed_bytes()->assign(as_text(record.signed_bytes));
  std::shared_ptr<std::string>& body = bodies_.at(with_signed_bytes ? 1 : 0);
  if (body.use_count() != 1) body = std::make_shared<std::string>();
  record_reply_.SerializeToString(body.get());
  return body;
}

bool SocketServer::wants(uint64_t psid) const {
  return std::ranges::any_of(clients_,
                             [&](const ClientConnection& client) { return client.wants(psid, {}); });
}

void SocketServer::accept() {
  clients_.remove_if([&](const ClientConnection& client) {
    if (client.is_closed()) missed_by_past_clients_ += client.missed();
    return client.is_closed();
  });
  FileDescriptor connection = socket_.accept();
  if (!connection) return;
  std::string problem;
  try {
    clients_.emplace_back(
        std::move(connection), loop_, settings_.client_queue_bytes,
        [this](ClientConnection& client, const v1::Request& request) { answer(client, request); });
    if (clients_.size() <= settings_.max_clients) return;
    problem = fmt::format("there are {} clients already, which is output.max_clients", settings_.max_clients);
    clients_.back().refuse(problem);
  } catch (const Error& error) {
    problem = error.what();
  }
  refusal_log_.write(log::Level::warning, [&] { return "refused a client: " + problem; });
}

void SocketServer::answer(ClientConnection& client, const v1::Request& request) {
  v1::Reply reply;
  if (request.has_subscribe()) {
    client.subscribe(request.subscribe());
    reply.mutable_subscribed();
  } else if (request.has_get_statistics()) {
    *reply.mutable_statistics() = to_protobuf(read_statistics_());
    *reply.mutable_statistics()->mutable_clients() = count_clients();
  } else {
    client.refuse("the request is of a kind that this daemon does not know");
    return;
  }
  client.send_reply(reply);
}

v1::Clients SocketServer::count_clients() const {
  v1::Clients counts;
  counts.set_missed(missed_by_past_clients_);
  for (const ClientConnection& client : clients_) {
    counts.set_connected(counts.connected() + (client.is_closed() ? 0 : 1));
    counts.set_subscribed(counts.subscribed() + (client.is_subscribed() ? 1 : 0));
    counts.set_missed(counts.missed() + client.missed());
  }
  return counts;
}

}  // namespace v2xauth::io
