#pragma once

#include <bitset>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/limits.hpp"
#include "io/loop/event_loop.hpp"
#include "io/socket/record_batch.hpp"

namespace v2xauth::io {

/// The daemon's end of one client's connection, which never blocks. Records that the socket cannot take wait
/// in a bounded queue until their deadline, and are then counted as missed.
class ClientConnection {
 public:
  /// An encoded Reply that has only its body set, so that many clients can share it.
  using Body = std::shared_ptr<const std::string>;
  using RequestHandler = std::function<void(ClientConnection&, const v1::Request&)>;
  /// Room in which packets are put together. The clients of one thread share it.
  struct Scratch {
    std::string bytes;
    /// For each packet, its end in `bytes`, and how far it takes the client through its batch.
    struct Packet {
      size_t end;
      size_t next_entry;
      size_t records;
    };
    std::vector<Packet> packets;
  };

  ClientConnection(FileDescriptor socket, EventLoop& loop, size_t queue_bytes, Scratch& scratch,
                   RequestHandler on_request);

  /// Null until the client has subscribed, and once it is closed.
  const std::shared_ptr<const Subscription>& subscription() const { return subscription_; }
  void subscribe(std::shared_ptr<const Subscription> subscription) {
    subscription_ = std::move(subscription);
  }

  /// Queues the records that the client takes. They are written by flush().
  void offer(const std::shared_ptr<const RecordBatch>& batch);
  /// Writes a bounded number of packets, so that one client cannot hold up the others.
  void flush();
  /// No further request is read until send_reply(), so that replies keep the order of their requests.
  void postpone_reply() { is_awaiting_reply_ = true; }
  void send_reply(Body body);
  void send_reply(const v1::Reply& reply) {
    send_reply(std::make_shared<std::string>(reply.SerializeAsString()));
  }
  /// Sends the reason, if the socket has room, and closes the connection.
  void refuse(const std::string& reason);

  /// A client that does not read pins its socket's whole buffer, so a socket starts with a small one.
  void enlarge_buffer();
  bool has_large_buffer() const { return !is_closed() && has_large_buffer_; }
  /// The client reads, but has fallen behind by more than its small buffer.
  bool has_outgrown_buffer() const { return has_caught_up_ && !has_large_buffer_; }

  bool is_closed() const { return !watch_; }
  bool has_backlog() const { return !is_closed() && !queue_.empty(); }
  SteadyTime last_request() const { return last_request_; }
  /// Returns a pointer for sending a reply later. The pointer expires when this object is destroyed.
  std::weak_ptr<ClientConnection*> reference() const { return self_; }
  uint64_t missed() const { return missed_; }

 private:
  /// Either a reply, or the rest of a batch.
  struct Outgoing {
    Body reply;
    std::shared_ptr<const RecordBatch> batch;
    std::shared_ptr<const Subscription> subscription;
    /// Marks the batch's entries that are for this client. If it is empty, all are.
    std::vector<bool> chosen;
    size_t next_entry = 0;
    /// The number of the next record for this client, and the one after the batch's last.
    uint64_t sequence = 0;
    uint64_t end_sequence = 0;

    bool takes(size_t entry) const { return chosen.empty() || chosen[entry]; }
  };

  void on_events(uint32_t events);
  void read_request();
  std::vector<bool> choose_from(const RecordBatch& batch);
  void miss(const RecordBatch::Entry& entry);
  void write_off(const Outgoing& outgoing);
  void pop_front();
  void drop_expired(SteadyTime now);
  /// Each of these three adds to the scratch's packets.
  void start_packet(uint64_t sequence);
  void pack_reply(const std::string& body);
  void pack_records(const Outgoing& outgoing, SteadyTime now);
  /// Sends the scratch's packets, and returns those that the socket has taken.
  std::span<const Scratch::Packet> send_packets();
  void close();

  std::shared_ptr<ClientConnection*> self_ = std::make_shared<ClientConnection*>(this);
  FileDescriptor socket_;
  std::optional<EventLoop::Watch> watch_;
  Scratch& scratch_;
  RequestHandler on_request_;
  bool reading_ = true;
  bool is_awaiting_reply_ = false;
  SteadyTime last_request_ = steady_now();
  std::shared_ptr<const Subscription> subscription_;

  /// Indexed by RecordBatch::StandingPlace.
  std::bitset<limits::standing_messages> has_had_;

  std::deque<Outgoing> queue_;
  size_t queue_limit_;
  /// A batch counts whole, since the client keeps all of it alive.
  size_t batch_bytes_ = 0;
  size_t reply_bytes_ = 0;
  bool socket_full_ = false;
  bool has_caught_up_ = false;
  bool has_large_buffer_ = false;

  uint64_t next_sequence_ = 1;
  uint64_t missed_ = 0;
  uint64_t missed_reported_ = 0;
};

}  // namespace v2xauth::io
