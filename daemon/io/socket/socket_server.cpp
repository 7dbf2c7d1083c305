#include "io/socket/socket_server.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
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

/// The pipeline's thread spends at most one part in this many on statistics.
constexpr int statistics_duty = 20;
constexpr size_t most_journal_requests = 32;

/// Adds as many of the senders after number `after` as fit.
ClientConnection::Body statistics_reply(v1::Statistics statistics,
                                        const google::protobuf::RepeatedPtrField<v1::Sender>& senders,
                                        uint32_t after) {
  v1::Reply reply;
  v1::Statistics& shown = *reply.mutable_statistics() = std::move(statistics);
  // Only dozens of inputs with very long names, or hundreds of forwards, can make the reply too large.
  constexpr size_t room_for_own_fields = 32;
  if (reply.ByteSizeLong() + room_for_own_fields > limits::reply_bytes) {
    shown.clear_service();
    for (v1::Figure& figure : *shown.mutable_figures()) {
      if (!figure.label().empty()) figure.clear_values();
    }
  }
  size_t bytes = reply.ByteSizeLong() + room_for_own_fields;
  for (const v1::Sender& sender : senders) {
    if (sender.number() <= after) continue;
    bytes += sender.ByteSizeLong() + sizeof(uint32_t);
    shown.set_has_more_senders(bytes > limits::reply_bytes);
    if (shown.has_more_senders()) break;
    *shown.add_senders() = sender;
  }
  return std::make_shared<std::string>(reply.SerializeAsString());
}

ServerSettings for_subscribers(ServerSettings settings) {
  settings.is_for_subscribers = true;
  return settings;
}

}  // namespace

SocketServer::SocketServer(const std::string& path, EventLoop& loop, ServerSettings settings,
                           std::function<v1::Statistics()> read_statistics, JournalReader read_journal)
    : pipeline_loop_(loop),
      read_statistics_(std::move(read_statistics)),
      read_journal_(std::move(read_journal)),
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

bool SocketServer::wants(link::ServiceId service) const {
  return service.psid ? demand_.messages.has(*service.psid)
                      : demand_.messages.are_all || demand_.neighbor_discovery;
}

void SocketServer::encode(const scheme::Record& record, std::string& to) const {
  if ((demand_.in_frame_order || demand_.in_signer_order) && is_message_for_clients(record))
    append_record_fields(to, record);
}

void SocketServer::consume(const scheme::Record& record, SteadyTime deadline) {
  if (demand_.in_frame_order) gather(in_frame_order_, record, deadline);
}

void SocketServer::consume_early(const scheme::Record& record, SteadyTime deadline) {
  gather(in_signer_order_, record, deadline);
}

void SocketServer::gather(RecordStream& stream, const scheme::Record& record, SteadyTime deadline) {
  stream.gather(record, deadline, demand_);
  if (stream.batch->bytes.size() >= full_batch_bytes) hand_over(stream.batch);
}

void SocketServer::flush() {
  for (std::shared_ptr<RecordBatch>* batch : {&in_frame_order_.batch, &in_signer_order_.batch}) {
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
    std::shared_ptr<Subscription> subscription;
    try {
      subscription = std::make_shared<Subscription>(request.subscribe());
    } catch (const Error& error) {
      return client.refuse(printable(error.what()));
    }
    // A change of order could give the client a record twice.
    if (client.subscription()) subscription->is_early = client.subscription()->is_early;
    waiting_.subscribing.emplace_back(client.reference(), subscription);
  } else if (request.has_get_statistics()) {
    std::erase_if(waiting_.asking, [](const Client& other) { return other.expired(); });
    waiting_.asking.push_back(client.reference());
  } else if (request.has_get_senders()) {
    return client.send_reply(statistics_reply({}, senders_, request.get_senders().after()));
  } else if (request.has_get_journal() && read_journal_) {
    return ask_journal(client, request.get_journal());
  } else {
    return client.refuse(request.has_sign() ? "this socket does not sign; that takes the one at sign.socket"
                         : request.has_reload() ? "this socket only reads; a reload takes the control socket"
                                                : "the request is of a kind that this daemon does not know");
  }
  client.postpone_reply();
}

void SocketServer::ask_journal(ClientConnection& client, const v1::GetJournal& request) {
  if (journal_requests_ == most_journal_requests)
    return client.refuse("too many clients are reading the journal; try again");
  ++journal_requests_;
  client.postpone_reply();
  const auto send_page = [this, asker = client.reference()](v1::JournalPage page) {
    v1::Reply reply;
    *reply.mutable_journal() = std::move(page);
    loop_.post([this, asker, answer = std::move(reply)] {
      --journal_requests_;
      if (const auto alive = asker.lock()) (*alive)->send_reply(answer);
    });
  };
  pipeline_loop_.post([this, request, send_page] { read_journal_(request, send_page); });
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
    const SteadyTime start = steady_now();
    std::optional<v1::Statistics> statistics;
    if (takes_statistics) statistics = read_statistics_();
    loop_.post([this, answer = std::move(statistics), taken = steady_now() - start]() mutable {
      finish_consulting(std::move(answer), taken);
    });
  });
  return SteadyTime::max();
}

void SocketServer::finish_consulting(std::optional<v1::Statistics> statistics,
                                     SteadyTime::duration time_taken) {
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
  senders_.Clear();
  senders_.Swap(statistics->mutable_senders());
  const ClientConnection::Body reply = statistics_reply(std::move(*statistics), senders_, 0);
  for (const Client& asker : requests.asking) {
    if (const auto client = asker.lock()) (*client)->send_reply(reply);
  }
  next_statistics_ = steady_now() +
                     std::clamp<SteadyTime::duration>(statistics_duty * time_taken, pause_after_statistics,
                                                      std::chrono::milliseconds(500)) +
                     pause_for_each_asker * std::ssize(requests.asking);
}

}  // namespace v2xauth::io
