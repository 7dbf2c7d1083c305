#pragma once

#include <mutex>
#include <thread>

#include "io/socket/client_pool.hpp"
#include "io/socket/record_stream.hpp"
#include "pipeline/pipeline.hpp"

namespace v2xauth::io {

/// Sends verified messages to a socket's clients, and labelled ones to those that ask. Also answers requests.
///
/// A delivery thread serves the clients, so that they cost the pipeline's thread nothing, however many there
/// are. That thread only gathers records in batches, and writes a batch itself if that is cheaper than waking
/// the other. All public calls but encode() and the two that start with wants are for the pipeline's thread.
class SocketServer final : public pipeline::Sink {
 public:
  /// Starts to read a page of the journal, and calls the second argument later, on the same thread.
  using JournalReader = std::function<void(const v1::GetJournal&, std::function<void(v1::JournalPage)>)>;

  /// `loop` is that of the pipeline's thread, where both functions are called. It must not run after this
  /// ends.
  SocketServer(const std::string& path, EventLoop& loop, ServerSettings settings,
               std::function<v1::Statistics()> read_statistics, JournalReader read_journal = nullptr);
  ~SocketServer() override;

  /// A pipeline::Encoder. Without it, consume() does this work.
  void encode(const scheme::Record& record, std::string& to) const;
  void consume(const scheme::Record& record, SteadyTime deadline) override;
  bool takes_early() const override { return demand_.in_signer_order; }
  void consume_early(const scheme::Record& record, SteadyTime deadline) override;
  void flush() override;
  bool wants(link::ServiceId service) const override;
  bool wants_copies(uint64_t psid) const override { return demand_.copies.has(psid); }

  v1::Clients clients() const;
  /// Whether anything is waiting for room in a client's socket.
  bool has_backlog();

 private:
  using Client = std::weak_ptr<ClientConnection*>;

  /// The requests that wait for the pipeline's thread.
  struct Requests {
    std::vector<std::pair<Client, std::shared_ptr<const Subscription>>> subscribing;
    std::vector<Client> asking;
  };

  void gather(RecordStream& stream, const scheme::Record& record, SteadyTime deadline);
  void hand_over(std::shared_ptr<RecordBatch>& batch);

  // These need `clients_mutex_`.
  void serve(const std::stop_token& stop);
  void answer(ClientConnection& client, const v1::Request& request);
  void ask_journal(ClientConnection& client, const v1::GetJournal& request);
  void offer_batches();
  void deliver();
  /// Returns when it is next due.
  SteadyTime consult_pipeline();
  void finish_consulting(std::optional<v1::Statistics> statistics, SteadyTime::duration time_taken);
  void grant_large_buffer(ClientConnection& client, size_t most_grants);

  // The state of the pipeline's thread.
  EventLoop& pipeline_loop_;
  std::function<v1::Statistics()> read_statistics_;
  JournalReader read_journal_;
  Demand demand_;
  RecordStream in_frame_order_{false};
  RecordStream in_signer_order_{true};

  /// Guards the next three members, and is held only briefly.
  mutable std::mutex handover_mutex_;
  std::vector<std::shared_ptr<const RecordBatch>> handed_over_;
  bool is_delivery_posted_ = false;
  v1::Clients counts_;

  /// Guards all below. The delivery thread holds it except while it sleeps.
  std::mutex clients_mutex_;
  EventLoop loop_;
  ClientPool pool_;
  Requests waiting_;
  /// Set while the pipeline's thread has been asked, and has not answered.
  std::optional<Requests> being_served_;
  /// How many subscribers the pipeline's thread knows of.
  uint64_t subscribers_in_demand_ = 0;
  /// The demand still has subscriptions that others have since replaced.
  bool has_stale_demand_ = false;
  SteadyTime next_statistics_;
  /// Those of the latest statistics, for the clients that ask for more.
  google::protobuf::RepeatedPtrField<v1::Sender> senders_;
  size_t journal_requests_ = 0;
  std::jthread thread_;
};

}  // namespace v2xauth::io
