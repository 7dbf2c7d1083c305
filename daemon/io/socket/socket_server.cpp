#include "io/socket/socket_server.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "io/socket/protobuf_forms.hpp"
#include "io/socket/record_encoding.hpp"

namespace v2xauth::io {
namespace {

constexpr size_t full_batch_bytes = 64 << 10;
/// If the delivery thread is this many batches behind, the pipeline's thread queues them for the clients.
constexpr size_t most_handed_over = 64;
/// Writing this many packets takes about as long as waking the delivery thread.
constexpr size_t most_packets_without_waking = 16;

/// The first subscribers get a large socket buffer at once, and some more if they show that they read. So
/// clients that are stuck pin at most 48 MiB in large buffers, and 72 KiB each in small ones.
constexpr size_t large_buffers_on_trust = 8;
constexpr size_t large_buffers = 24;

/// The pause after statistics, for taking them and for each client that got them. All who ask meanwhile share
/// the next answer.
constexpr Microseconds pause_after_statistics(5000);
constexpr Microseconds pause_for_each_asker(500);

bool is_for_clients(const scheme::Record& record) {
  return record.outcome == Outcome::verified || !record.labels.empty();
}

ClientConnection::Body statistics_reply(v1::Statistics statistics) {
  v1::Reply reply;
  *reply.mutable_statistics() = std::move(statistics);
  // Only dozens of inputs with very long names can make the reply too large.
  constexpr size_t room_for_own_fields = 32;
  if (reply.ByteSizeLong() + room_for_own_fields > limits::reply_bytes) {
    reply.mutable_statistics()->clear_service();
    for (v1::Figure& figure : *reply.mutable_statistics()->mutable_figures()) {
      if (!figure.label().empty()) figure.clear_values();
    }
  }
  return std::make_shared<std::string>(reply.SerializeAsString());
}

ServerSettings for_subscribers(ServerSettings settings) {
  settings.is_for_subscribers = true;
  return settings;
}

}  // namespace

SocketServer::SocketServer(const std::string& path, EventLoop& loop, ServerSettings settings,
                           std::function<v1::Statistics()> read_statistics)
    : pipeline_loop_(loop),
      read_statistics_(std::move(read_statistics)),
      pool_(path, loop_, for_subscribers(settings),
            [this](ClientConnection& client, const v1::Request& request) { answer(client, request); }) {
  try {
    thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  } catch (const std::system_error& error) {
    throw Error(std::string("cannot start a thread: ") + error.what());
  }
}

SocketServer::~SocketServer() {
  thread_.request_stop();
  loop_.post([] {});
}

void SocketServer::Demand::add(const Subscription& subscription) {
  (subscription.is_early ? in_signer_order : in_frame_order) = true;
  signed_bytes = signed_bytes || subscription.with_signed_bytes;
  all_services = all_services || subscription.takes_all_services();
  neighbor_discovery = neighbor_discovery || subscription.names_neighbor_discovery;
  psids.insert(subscription.psids.begin(), subscription.psids.end());
}

bool SocketServer::wants(link::ServiceId service) const {
  return demand_.all_services ||
         (service.psid ? demand_.psids.contains(*service.psid) : demand_.neighbor_discovery);
}

void SocketServer::encode(const scheme::Record& record, std::string& to) const {
  if ((demand_.in_frame_order || demand_.in_signer_order) && is_for_clients(record))
    append_record_fields(to, record);
}

void SocketServer::consume(const scheme::Record& record, SteadyTime deadline) {
  if (demand_.in_frame_order) gather(in_frame_order_, record, deadline);
}

void SocketServer::consume_early(const scheme::Record& record, SteadyTime deadline) {
  gather(in_signer_order_, record, deadline);
}

void SocketServer::gather(std::shared_ptr<RecordBatch>& batch, const scheme::Record& record,
                          SteadyTime deadline) {
  if (!is_for_clients(record)) return;
  batch->add(record, deadline, demand_.signed_bytes);
  if (batch->bytes.size() >= full_batch_bytes) hand_over(batch);
}

void SocketServer::flush() {
  for (std::shared_ptr<RecordBatch>* batch : {&in_frame_order_, &in_signer_order_}) {
    if ((*batch)->entries.empty()) continue;
    const std::unique_lock lock(clients_mutex_, std::try_to_lock);
    size_t packets = 0;
    const auto is_too_much = [&](const ClientConnection& client) {
      packets +=
          client.subscription() && !client.subscription()->takes_several ? (*batch)->entries.size() : 1;
      return packets > most_packets_without_waking;
    };
    if (!lock || std::ranges::any_of(pool_.clients(), is_too_much)) {
      hand_over(*batch);
      continue;
    }

    offer_batches();
    const std::shared_ptr<const RecordBatch> shared = *batch;
    for (ClientConnection& client : pool_.clients()) client.offer(shared);
    deliver();
    if (clients().subscribed() != subscribers_in_demand_) loop_.post([] {});
    if (batch->use_count() > 2)
      *batch = std::make_shared<RecordBatch>(RecordBatch{.is_early = shared->is_early});
    (*batch)->clear();
  }
}

void SocketServer::hand_over(std::shared_ptr<RecordBatch>& batch) {
  auto next = std::make_shared<RecordBatch>(RecordBatch{.is_early = batch->is_early});
  next->entries.reserve(batch->entries.size());
  next->bytes.reserve(batch->bytes.size());
  std::unique_lock lock(handover_mutex_);
  handed_over_.push_back(std::exchange(batch, std::move(next)));
  const bool is_far_behind = handed_over_.size() > most_handed_over;
  const bool is_posted = std::exchange(is_delivery_posted_, true);
  lock.unlock();
  if (!is_posted) loop_.post([] {});
  if (!is_far_behind) return;
  const std::scoped_lock clients_lock(clients_mutex_);
  offer_batches();
}

v1::Clients SocketServer::clients() const {
  const std::scoped_lock lock(handover_mutex_);
  return counts_;
}

bool SocketServer::has_backlog() {
  const std::scoped_lock lock(clients_mutex_);
  deliver();
  return std::ranges::any_of(pool_.clients(), &ClientConnection::has_backlog);
}

void SocketServer::serve(const std::stop_token& stop) {
  try {
    for (SteadyTime until = SteadyTime::max(); !stop.stop_requested();) {
      loop_.wait(until);
      const std::scoped_lock lock(clients_mutex_);
      loop_.dispatch();
      deliver();
      until = consult_pipeline();
    }
  } catch (...) {
    // A daemon that cannot deliver must end, so that it is started again.
    pipeline_loop_.post([failure = std::current_exception()] { std::rethrow_exception(failure); });
  }
}

void SocketServer::offer_batches() {
  std::unique_lock lock(handover_mutex_);
  const auto batches = std::exchange(handed_over_, {});
  is_delivery_posted_ = false;
  lock.unlock();
  for (ClientConnection& client : pool_.clients()) {
    for (const std::shared_ptr<const RecordBatch>& batch : batches) client.offer(batch);
  }
}

void SocketServer::deliver() {
  offer_batches();
  // Those who take several records to a packet are served in a moment, so they need not wait for the others.
  for (const bool takes_several : {true, false}) {
    for (ClientConnection& client : pool_.clients()) {
      if (!client.subscription() || client.subscription()->takes_several != takes_several) continue;
      if (client.has_outgrown_buffer()) grant_large_buffer(client, large_buffers);
      client.flush();
    }
  }
  const v1::Clients counts = pool_.count();
  const std::scoped_lock lock(handover_mutex_);
  counts_ = counts;
}

void SocketServer::grant_large_buffer(ClientConnection& client, size_t most_grants) {
  if (static_cast<size_t>(std::ranges::count_if(pool_.clients(), &ClientConnection::has_large_buffer)) <
      most_grants)
    client.enlarge_buffer();
}

void SocketServer::answer(ClientConnection& client, const v1::Request& request) {
  if (request.has_subscribe()) {
    const auto subscription = std::make_shared<Subscription>(request.subscribe());
    // A change of order could give the client a record twice.
    if (client.subscription()) subscription->is_early = client.subscription()->is_early;
    waiting_.subscribing.emplace_back(client.reference(), subscription);
  } else if (request.has_get_statistics()) {
    std::erase_if(waiting_.asking, [](const Client& other) { return other.expired(); });
    waiting_.asking.push_back(client.reference());
  } else {
    return client.refuse(request.has_sign() ? "this socket does not sign; that takes the one at sign.socket"
                         : request.has_reload() ? "this socket only reads; a reload takes the control socket"
                                                : "the request is of a kind that this daemon does not know");
  }
  client.postpone_reply();
}

/// A subscription starts only once the pipeline's thread knows of it, so that no later record lacks what it
/// needs.
SteadyTime SocketServer::consult_pipeline() {
  if (being_served_) return SteadyTime::max();
  const bool takes_statistics = !waiting_.asking.empty() && steady_now() >= next_statistics_;
  if (!takes_statistics && waiting_.subscribing.empty() && clients().subscribed() == subscribers_in_demand_ &&
      !has_stale_demand_)
    return waiting_.asking.empty() ? SteadyTime::max() : next_statistics_;

  Requests& requests = being_served_.emplace();
  requests.subscribing.swap(waiting_.subscribing);
  if (takes_statistics) requests.asking.swap(waiting_.asking);
  Demand demand;
  for (const ClientConnection& client : pool_.clients()) {
    if (client.subscription()) demand.add(*client.subscription());
  }
  for (const auto& [client, subscription] : requests.subscribing) demand.add(*subscription);
  subscribers_in_demand_ = clients().subscribed();
  has_stale_demand_ = !requests.subscribing.empty();

  pipeline_loop_.post([this, takes_statistics, next = std::move(demand)] {
    flush();
    demand_ = next;
    std::optional<v1::Statistics> statistics;
    if (takes_statistics) statistics = read_statistics_();
    loop_.post([this, answer = std::move(statistics)]() mutable { finish_consulting(std::move(answer)); });
  });
  return SteadyTime::max();
}

void SocketServer::finish_consulting(std::optional<v1::Statistics> statistics) {
  // Earlier batches go out under the earlier subscriptions.
  offer_batches();
  const Requests requests = std::exchange(being_served_, std::nullopt).value();
  v1::Reply confirmation;
  confirmation.mutable_subscribed();
  for (const auto& [reference, subscription] : requests.subscribing) {
    const auto alive = reference.lock();
    if (!alive || (*alive)->is_closed()) continue;
    ClientConnection& client = **alive;
    if (!client.subscription() && pool_.count().subscribed() >= pool_.max_clients()) {
      pool_.turn_away(client);
      continue;
    }
    client.subscribe(subscription);
    grant_large_buffer(client, large_buffers_on_trust);
    client.send_reply(confirmation);
  }

  if (!statistics) return;
  const ClientConnection::Body reply = statistics_reply(std::move(*statistics));
  for (const Client& asker : requests.asking) {
    if (const auto client = asker.lock()) (*client)->send_reply(reply);
  }
  next_statistics_ =
      steady_now() + pause_after_statistics + pause_for_each_asker * std::ssize(requests.asking);
}

}  // namespace v2xauth::io
