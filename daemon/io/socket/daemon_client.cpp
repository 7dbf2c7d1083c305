#include "io/socket/daemon_client.hpp"

#include <poll.h>

#include <thread>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "io/addresses.hpp"
#include "io/socket/protobuf_forms.hpp"

namespace v2xauth::io {

DaemonClient::DaemonClient(std::string path, std::chrono::seconds patience)
    : path_(std::move(path)),
      socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)),
      buffer_(limits::reply_bytes) {
  const SocketAddress address = unix_address(path_);
  if (!socket_) throw_errno("cannot open a Unix socket");
  const auto give_up = std::chrono::steady_clock::now() + patience;
  while (connect(socket_.get(), address.get(), address.length) != 0) {
    if (errno != ENOENT && errno != ECONNREFUSED) throw_errno("cannot connect to " + path_);
    if (std::chrono::steady_clock::now() >= give_up) throw_errno("v2xauthd is not listening on " + path_);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

void DaemonClient::subscribe(const v1::Subscribe& subscription) {
  v1::Request request;
  *request.mutable_subscribe() = subscription;
  if (!ask(request).has_subscribed()) {
    throw Error("the daemon on " + path_ + " did not confirm the subscription");
  }
}

v1::Statistics DaemonClient::statistics() {
  v1::Request request;
  request.mutable_get_statistics();
  v1::Statistics statistics;
  do {
    const v1::Reply& reply = ask(request);
    if (!reply.has_statistics()) throw Error("the daemon on " + path_ + " sent no statistics");
    statistics.MergeFrom(reply.statistics());
    statistics.set_has_more_senders(reply.statistics().has_more_senders());
    request.mutable_get_senders()->set_after(
        statistics.senders().empty() ? 0 : statistics.senders().rbegin()->number());
  } while (statistics.has_more_senders());
  return statistics;
}

v1::JournalPage DaemonClient::journal(const v1::GetJournal& query) {
  v1::Request request;
  *request.mutable_get_journal() = query;
  const v1::Reply& reply = ask(request, std::chrono::seconds(80));
  if (!reply.has_journal()) throw Error("the daemon on " + path_ + " sent no page of its journal");
  return reply.journal();
}

Bytes DaemonClient::sign(const v1::Sign& message) {
  v1::Request request;
  *request.mutable_sign() = message;
  const v1::Signed& answer = ask(request).signed_packet();
  if (answer.result_case() != v1::Signed::kPacket)
    throw Error("the daemon did not sign: " + answer.problem());
  return {answer.packet().begin(), answer.packet().end()};
}

Bytes DaemonClient::change_pseudonym(const v1::ChangePseudonym& step) {
  v1::Request request;
  *request.mutable_change_pseudonym() = step;
  const v1::Pseudonym& answer = ask(request).pseudonym();
  if (!answer.problem().empty()) throw Error("the pseudonym is not changed: " + answer.problem());
  return {answer.id().begin(), answer.id().end()};
}

v1::Reloaded DaemonClient::reload() {
  v1::Request request;
  request.mutable_reload();
  const v1::Reply& reply = ask(request, std::chrono::seconds(80));
  if (!reply.has_reloaded()) throw Error("the daemon on " + path_ + " did not say how the reload went");
  return reply.reloaded();
}

const v1::Reply& DaemonClient::ask(v1::Request request, std::chrono::seconds timeout) {
  request.set_version(protocol_version);
  const std::string bytes = request.SerializeAsString();
  // EPIPE is ignored, because a daemon that has hung up may have sent its reason, which is read below.
  if (::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0 && errno != EPIPE) {
    throw_errno("cannot write to " + path_);
  }
  const v1::Reply* reply = receive(timeout);
  if (reply == nullptr) throw Error("the daemon on " + path_ + " does not answer");
  return *reply;
}

const v1::Reply* DaemonClient::receive(std::chrono::milliseconds timeout) {
  pollfd input{.fd = socket_.get(), .events = POLLIN, .revents = 0};
  if (timeout.count() > 0 && poll(&input, 1, static_cast<int>(timeout.count())) <= 0) return nullptr;
  const ssize_t length = recv(socket_.get(), buffer_.data(), buffer_.size(), MSG_DONTWAIT | MSG_TRUNC);
  if (length < 0 && errno == EAGAIN) return nullptr;
  if (length < 0 && errno != ECONNRESET) throw_errno("cannot read from " + path_);
  if (length <= 0) throw Error("the daemon on " + path_ + " closed the connection");
  google::protobuf::ArenaOptions options;
  options.initial_block = reinterpret_cast<char*>(arena_memory_.data());
  options.initial_block_size = arena_memory_.size();
  v1::Reply& reply = *google::protobuf::Arena::CreateMessage<v1::Reply>(&arena_.emplace(options));
  if (static_cast<size_t>(length) > buffer_.size() ||
      !reply.ParseFromArray(buffer_.data(), static_cast<int>(length)) ||
      reply.version() != protocol_version) {
    throw Error(path_ + " does not speak version " + std::to_string(protocol_version) +
                " of the v2xauth protocol");
  }
  if (reply.body_case() == v1::Reply::kError) {
    throw Error("the daemon on " + path_ + " refused: " + reply.error());
  }
  return &reply;
}

}  // namespace v2xauth::io
