#include "io/socket/client_connection.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <utility>

#include "base/limits.hpp"
#include "io/socket/protobuf_forms.hpp"
#include "io/socket/record_encoding.hpp"

namespace v2xauth::io {
namespace {

// The kernel doubles these sizes, and net.core.wmem_max caps them. The small one has room for the longest
// reply.
constexpr int small_buffer_bytes = 36 << 10;
constexpr int large_buffer_bytes = 1 << 20;

constexpr size_t packets_per_call = 64;
/// No record is added to a packet, and no packet to a call, that has this many bytes already.
constexpr size_t full_packet_bytes = 32 << 10;

/// Only the sender's buffer counts on a Unix socket.
void set_send_buffer(const FileDescriptor& socket, int bytes) {
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDBUF, &bytes, sizeof bytes);
}

}  // namespace

ClientConnection::ClientConnection(FileDescriptor socket, EventLoop& loop, size_t queue_bytes,
                                   Scratch& scratch, RequestHandler on_request)
    : socket_(std::move(socket)),
      scratch_(scratch),
      on_request_(std::move(on_request)),
      queue_limit_(queue_bytes) {
  set_send_buffer(socket_, small_buffer_bytes);
  watch_.emplace(loop, socket_.get(), [this](uint32_t events) { on_events(events); });
}

void ClientConnection::enlarge_buffer() {
  set_send_buffer(socket_, large_buffer_bytes);
  has_large_buffer_ = true;
}

std::vector<bool> ClientConnection::choose_from(const RecordBatch& batch) {
  std::vector<bool> chosen(batch.entries.size());
  for (size_t index = 0; index < chosen.size(); ++index) {
    const std::optional<RecordBatch::StandingPlace>& standing = batch.entries[index].standing;
    if (standing && standing->is_new) has_had_.reset(standing->index);
    chosen[index] = subscription_->takes(batch, index) && !(standing && has_had_[standing->index]);
    if (standing && chosen[index]) has_had_.set(standing->index);
  }
  return chosen;
}

void ClientConnection::offer(const std::shared_ptr<const RecordBatch>& batch) {
  if (!subscription_ || subscription_->is_early != batch->is_early) return;
  Outgoing outgoing{.batch = batch, .subscription = subscription_, .sequence = next_sequence_};
  if (!subscription_->takes_all_of(*batch)) outgoing.chosen = choose_from(*batch);
  const size_t count = outgoing.chosen.empty()
                           ? batch->entries.size()
                           : std::count(outgoing.chosen.begin(), outgoing.chosen.end(), true);
  if (count == 0) return;
  if (batch_bytes_ > queue_limit_) drop_expired(steady_now());
  while (batch_bytes_ > queue_limit_ && !socket_full_ && !is_closed()) flush();
  if (is_closed()) return;

  outgoing.end_sequence = next_sequence_ += count;
  const bool has_room = batch_bytes_ <= queue_limit_;
  batch_bytes_ += batch->bytes.size();
  has_room ? queue_.push_back(std::move(outgoing)) : write_off(outgoing);
}

void ClientConnection::send_reply(Body body) {
  is_awaiting_reply_ = false;
  // Replies are never dropped, so a client that asks and does not read is disconnected.
  if (is_closed() || reply_bytes_ > (has_large_buffer_ ? queue_limit_ : 0) + 2 * limits::reply_bytes)
    return close();
  reply_bytes_ += body->size() + sizeof(Outgoing);
  queue_.push_back({std::move(body)});
  flush();
}

void ClientConnection::refuse(const std::string& reason) {
  v1::Reply reply;
  reply.set_error(reason);
  pack_reply(reply.SerializeAsString());
  send_packets();
  close();
}

void ClientConnection::on_events(uint32_t events) {
  if ((events & (EPOLLHUP | EPOLLERR)) != 0) return close();
  if ((events & EPOLLOUT) != 0 && std::exchange(socket_full_, false)) has_caught_up_ = true;
  if ((events & EPOLLIN) != 0 && !is_awaiting_reply_) read_request();
  flush();
}

void ClientConnection::read_request() {
  std::array<char, limits::request_bytes> bytes;
  const ssize_t length = recv(socket_.get(), bytes.data(), bytes.size(), MSG_TRUNC);
  v1::Request request;
  if (length < 0) {
    if (errno != EAGAIN) close();
  } else if (length == 0 && subscription_) {
    reading_ = false;  // The client has shut its sending side, but may still be reading.
  } else if (length == 0) {
    close();
  } else if (static_cast<size_t>(length) > bytes.size()) {
    refuse("a request may have at most " + std::to_string(bytes.size()) + " bytes");
  } else if (!request.ParseFromArray(bytes.data(), static_cast<int>(length))) {
    refuse("the request is not a v2xauth.v1.Request");
  } else if (request.version() != protocol_version) {
    refuse("the request has version " + std::to_string(request.version()) +
           ", and this daemon speaks version " + std::to_string(protocol_version));
  } else {
    last_request_ = steady_now();
    on_request_(*this, request);
  }
}

/// A standing message that is missed comes again with its next repeat.
void ClientConnection::miss(const RecordBatch::Entry& entry) {
  ++missed_;
  if (entry.standing) has_had_.reset(entry.standing->index);
}

void ClientConnection::write_off(const Outgoing& outgoing) {
  if (outgoing.reply) reply_bytes_ -= outgoing.reply->size() + sizeof(Outgoing);
  if (!outgoing.batch) return;
  batch_bytes_ -= outgoing.batch->bytes.size();
  if (outgoing.batch->is_for_all) return void(missed_ += outgoing.end_sequence - outgoing.sequence);
  for (size_t index = outgoing.next_entry; index < outgoing.batch->entries.size(); ++index) {
    if (outgoing.takes(index)) miss(outgoing.batch->entries[index]);
  }
}

void ClientConnection::pop_front() {
  write_off(queue_.front());
  queue_.pop_front();
}

/// Afterwards the queue is empty, or starts with a reply or with a record that is still in time.
void ClientConnection::drop_expired(SteadyTime now) {
  for (; !queue_.empty() && queue_.front().batch; pop_front()) {
    Outgoing& front = queue_.front();
    if (front.batch->last_deadline < now) continue;
    for (; front.sequence < front.end_sequence; ++front.next_entry) {
      const RecordBatch::Entry& entry = front.batch->entries[front.next_entry];
      if (!front.takes(front.next_entry)) continue;
      if (now <= entry.deadline) return;
      ++front.sequence;
      miss(entry);
    }
  }
  // A reply waits for ever, and must not keep the batches behind it alive.
  for (auto next = queue_.begin();
       next != queue_.end() && (next->reply || next->batch->last_deadline < now);) {
    if (next->batch) write_off(*next);
    next = next->batch ? queue_.erase(next) : next + 1;
  }
}

void ClientConnection::flush() {
  for (size_t packets = 0; packets < packets_per_call && !queue_.empty();) {
    const SteadyTime now = steady_now();
    drop_expired(now);
    if (socket_full_ || queue_.empty()) break;

    Outgoing& front = queue_.front();
    front.reply ? pack_reply(*front.reply) : pack_records(front, now);
    const std::span<const Scratch::Packet> sent = send_packets();
    if (sent.empty()) break;
    packets += sent.size();
    front.next_entry = sent.back().next_entry;
    front.sequence += sent.back().records;
    if (front.sequence == front.end_sequence) pop_front();
  }
  if (!socket_full_ && !is_closed() && queue_.empty() && missed_ != missed_reported_) {
    v1::Reply notice;
    notice.mutable_missed_notice();
    pack_reply(notice.SerializeAsString());
    send_packets();
  }
  if (!watch_) return;
  // Waiting for room also brings a client with more to write back to flush(), after the others' turns.
  watch_->set_events((reading_ && !is_awaiting_reply_ ? EPOLLIN : 0U) |
                     (socket_full_ || !queue_.empty() ? EPOLLOUT : 0U));
}

/// Protobuf merges concatenated messages, so this client's own fields go in front of the shared bytes.
void ClientConnection::start_packet(uint64_t sequence) {
  append_number_field(scratch_.bytes, v1::Reply::kVersionFieldNumber, protocol_version);
  if (missed_ > 0) append_number_field(scratch_.bytes, v1::Reply::kMissedFieldNumber, missed_);
  if (sequence > 0) append_number_field(scratch_.bytes, v1::Reply::kSequenceFieldNumber, sequence);
}

void ClientConnection::pack_reply(const std::string& body) {
  scratch_.bytes.clear();
  start_packet(0);
  scratch_.packets = {{(scratch_.bytes += body).size(), 0, 0}};
}

/// Stops at an expired record, which drop_expired() must count before any later one is sent.
void ClientConnection::pack_records(const Outgoing& outgoing, SteadyTime now) {
  const Subscription& wanted = *outgoing.subscription;
  const RecordBatch& batch = *outgoing.batch;
  std::string& bytes = scratch_.bytes;
  bytes.clear();
  scratch_.packets.clear();

  // The length of `records` is written afterwards, into a varint of three bytes.
  constexpr size_t length_bytes = 3;
  if (wanted.takes_several) {
    start_packet(outgoing.sequence);
    append_field_start(bytes, v1::Reply::kRecordsFieldNumber, size_t{1} << 7 * (length_bytes - 1));
  }
  const size_t content_start = bytes.size();
  Scratch::Packet so_far{0, outgoing.next_entry, 0};
  while (so_far.next_entry < batch.entries.size() && bytes.size() < full_packet_bytes &&
         scratch_.packets.size() < packets_per_call) {
    const RecordBatch::Entry& entry = batch.entries[so_far.next_entry];
    const bool is_wanted = outgoing.takes(so_far.next_entry);
    if (is_wanted && entry.deadline < now) break;
    ++so_far.next_entry;
    if (!is_wanted) continue;

    const size_t size = wanted.with_signed_bytes ? entry.whole_size : entry.plain_size;
    if (!wanted.takes_several) start_packet(outgoing.sequence + so_far.records);
    append_field_start(
        bytes,
        wanted.takes_several ? int{v1::Records::kRecordFieldNumber} : int{v1::Reply::kRecordFieldNumber},
        size);
    so_far.end = bytes.append(batch.bytes, entry.start, size).size();
    ++so_far.records;
    if (!wanted.takes_several) scratch_.packets.push_back(so_far);
  }
  if (!wanted.takes_several) return;
  for (size_t i = 0; i < length_bytes; ++i)
    bytes[content_start - length_bytes + i] = static_cast<char>(
        ((bytes.size() - content_start) >> 7 * i & 0x7f) | (i + 1 < length_bytes ? 0x80 : 0));
  scratch_.packets.push_back(so_far);
}

std::span<const ClientConnection::Scratch::Packet> ClientConnection::send_packets() {
  const size_t count = scratch_.packets.size();
  std::array<iovec, packets_per_call> parts;
  std::array<mmsghdr, packets_per_call> messages;
  for (size_t i = 0, start = 0; i < count; start = scratch_.packets[i++].end) {
    parts.at(i) = {&scratch_.bytes[start], scratch_.packets[i].end - start};
    messages.at(i) = {{.msg_iov = &parts.at(i), .msg_iovlen = 1}, 0};
  }
  const int sent = sendmmsg(socket_.get(), messages.data(), static_cast<unsigned>(count), MSG_NOSIGNAL);
  if (sent > 0) {
    missed_reported_ = missed_;
    return std::span(scratch_.packets).first(static_cast<size_t>(sent));
  }
  errno == EAGAIN ? void(socket_full_ = true) : close();
  return {};
}

void ClientConnection::close() {
  // Closing with a request unread would reset the connection, and the client would not see the last reply.
  shutdown(socket_.get(), SHUT_RDWR);
  char ignored = 0;
  while (recv(socket_.get(), &ignored, 1, 0) > 0) {
  }
  watch_.reset();
  socket_ = {};
  subscription_.reset();
  queue_.clear();
}

}  // namespace v2xauth::io
