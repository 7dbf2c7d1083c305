#include "io/socket/client_connection.hpp"

#include <sys/socket.h>

#include <algorithm>

#include "base/limits.hpp"
#include "io/socket/protobuf_forms.hpp"

namespace v2xauth::io {

ClientConnection::ClientConnection(FileDescriptor socket, EventLoop& loop, size_t queue_bytes,
                                   RequestHandler on_request)
    : socket_(std::move(socket)), on_request_(std::move(on_request)), queue_limit_(queue_bytes) {
  // Only the sender's buffer counts on a Unix socket. net.core.wmem_max caps it.
  const int buffer_bytes = 1 << 20;
  setsockopt(socket_.get(), SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof buffer_bytes);
  watch_.emplace(loop, socket_.get(), [this](uint32_t events) { on_events(events); });
}

void ClientConnection::subscribe(const v1::Subscribe& subscription) {
  subscribed_ = true;
  with_signed_bytes_ = subscription.with_signed_bytes();
  names_send_ = subscription.send();
  labels_ = labels_among(subscription.labels());
  psids_.assign(subscription.psids().begin(), subscription.psids().end());
  std::sort(psids_.begin(), psids_.end());
}

bool ClientConnection::wants(std::optional<uint64_t> psid, scheme::Labels labels) const {
  return subscribed_ && labels_.has_all(labels) &&
         ((psids_.empty() && !names_send_) ||
          (psid && std::binary_search(psids_.begin(), psids_.end(), *psid)));
}

void ClientConnection::send_record(const Body& body, SteadyTime deadline) {
  ++sequence_;
  if (!socket_full_ && queue_.empty() && steady_now() <= deadline && try_send(*body, sequence_)) return;
  if (socket_full_) drop_expired();
  if (queued_bytes_ > queue_limit_) {
    ++missed_;
    return;
  }
  queue_.push_back({body, deadline, sequence_});
  queued_bytes_ += body->size();
  flush();
}

void ClientConnection::send_reply(const v1::Reply& reply) {
  // Replies are never dropped, so a client that asks and does not read is disconnected.
  if (queued_bytes_ > queue_limit_ + 4 * limits::reply_bytes) {
    close();
    return;
  }
  queue_.push_back({std::make_shared<std::string>(reply.SerializeAsString()), SteadyTime::max(), 0});
  queued_bytes_ += queue_.back().body->size();
  flush();
}

void ClientConnection::refuse(const std::string& reason) {
  v1::Reply reply;
  reply.set_error(reason);
  try_send(reply.SerializeAsString(), 0);
  close();
}

void ClientConnection::on_events(uint32_t events) {
  if ((events & (EPOLLHUP | EPOLLERR)) != 0) {
    close();
    return;
  }
  if ((events & EPOLLOUT) != 0) socket_full_ = false;
  if ((events & EPOLLIN) != 0) read_request();
  flush();
}

void ClientConnection::read_request() {
  std::array<char, limits::request_bytes> bytes;
  const ssize_t length = recv(socket_.get(), bytes.data(), bytes.size(), MSG_TRUNC);
  v1::Request request;
  if (length < 0) {
    if (errno != EAGAIN) close();
  } else if (length == 0 && subscribed_) {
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
    on_request_(*this, request);
  }
}

void ClientConnection::drop_expired() {
  const SteadyTime now = steady_now();
  while (!queue_.empty() && queue_.front().deadline < now) {
    queued_bytes_ -= queue_.front().body->size();
    queue_.pop_front();
    ++missed_;
  }
}

void ClientConnection::flush() {
  while (!socket_full_ && !is_closed()) {
    drop_expired();
    if (queue_.empty() || !try_send(*queue_.front().body, queue_.front().sequence)) break;
    queued_bytes_ -= queue_.front().body->size();
    queue_.pop_front();
  }
  if (!socket_full_ && !is_closed() && missed_ != missed_reported_) {
    v1::Reply notice;
    notice.mutable_missed_notice();
    try_send(notice.SerializeAsString(), 0);
  }
  if (watch_) watch_->set_events((reading_ ? EPOLLIN : 0U) | (socket_full_ ? EPOLLOUT : 0U));
}

/// Protobuf merges concatenated messages, so this client's own fields are sent in front of the shared body.
bool ClientConnection::try_send(const std::string& body, uint64_t sequence) {
  v1::Reply own_fields;
  own_fields.set_version(protocol_version);
  own_fields.set_missed(missed_);
  own_fields.set_sequence(sequence);
  std::array<char, 32> head;
  own_fields.SerializeToArray(head.data(), head.size());

  std::array<iovec, 2> parts = {iovec{head.data(), static_cast<size_t>(own_fields.GetCachedSize())},
                                iovec{const_cast<char*>(body.data()), body.size()}};
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  if (sendmsg(socket_.get(), &message, MSG_NOSIGNAL) >= 0) {
    missed_reported_ = missed_;
    return true;
  }
  if (errno == EAGAIN) {
    socket_full_ = true;
  } else {
    close();
  }
  return false;
}

void ClientConnection::close() {
  // Closing with a request unread would reset the connection, and the client would not see the last reply.
  shutdown(socket_.get(), SHUT_RDWR);
  char ignored = 0;
  while (recv(socket_.get(), &ignored, 1, 0) > 0) {
  }
  watch_.reset();
  socket_ = {};
  subscribed_ = false;
}

}  // namespace v2xauth::io
