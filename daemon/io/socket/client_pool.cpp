#include "io/socket/client_pool.hpp"

#include <fmt/format.h>

#include "base/error.hpp"

namespace v2xauth::io {

ClientPool::ClientPool(const std::string& path, EventLoop& loop, ServerSettings settings,
                       ClientConnection::RequestHandler on_request)
    : socket_(path, settings.access),
      loop_(loop),
      settings_(settings),
      on_request_(std::move(on_request)),
      watch_(loop, socket_.descriptor(), [this](uint32_t) { accept(); }) {}

void ClientPool::accept() {
  clients_.remove_if([&](const ClientConnection& client) {
    if (client.is_closed()) missed_by_past_clients_ += client.missed();
    return client.is_closed();
  });
  try {
    FileDescriptor connection = socket_.accept();
    if (!connection) return;
    clients_.emplace_back(std::move(connection), loop_, settings_.client_queue_bytes, scratch_, on_request_);
  } catch (const Error& error) {
    return refusal_log_.write(log::Level::warning,
                              [&] { return fmt::format("refused a client: {}", error.what()); });
  }

  constexpr size_t spare_connections = 16;
  if (!settings_.is_for_subscribers) {
    clients_.back().enlarge_buffer();
    if (clients_.size() > settings_.max_clients) turn_away(clients_.back());
  } else if (clients_.size() > settings_.max_clients + spare_connections) {
    turn_away(*std::ranges::min_element(clients_, {}, [](const ClientConnection& client) {
      return std::pair(client.subscription() != nullptr, client.last_request());
    }));
  }
}

void ClientPool::turn_away(ClientConnection& client) {
  const std::string problem = fmt::format("there are {} clients already, which is {}", settings_.max_clients,
                                          settings_.name_of_max_clients);
  client.refuse(problem);
  refusal_log_.write(log::Level::warning, [&] { return "refused a client: " + problem; });
}

v1::Clients ClientPool::count() const {
  v1::Clients counts;
  counts.set_missed(missed_by_past_clients_);
  for (const ClientConnection& client : clients_) {
    counts.set_connected(counts.connected() + (client.is_closed() ? 0 : 1));
    counts.set_subscribed(counts.subscribed() + (client.subscription() ? 1 : 0));
    counts.set_missed(counts.missed() + client.missed());
  }
  return counts;
}

}  // namespace v2xauth::io
