#include "io/output/metrics_server.hpp"

#include <microhttpd.h>

#include "base/error.hpp"
#include "base/handle.hpp"
#include "io/addresses.hpp"
#include "io/output/statistics_forms.hpp"

namespace v2xauth::io {
namespace {

using namespace std::chrono_literals;

/// However often scrapers ask, the event loop gets at least this much time between snapshots.
constexpr auto least_snapshot_gap = 20ms;
constexpr unsigned most_connections = 32;
constexpr unsigned idle_seconds = 5;

FileDescriptor listen_on(const std::string& text) {
  const SocketAddress address = tcp_address(text);
  FileDescriptor listener(socket(address.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const int yes = 1;
  if (!listener || setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
      bind(listener.get(), address.get(), address.length) != 0 ||
      listen(listener.get(), most_connections) != 0)
    throw_errno("cannot serve metrics on " + text);
  return listener;
}

}  // namespace

MetricsServer::MetricsServer(const std::string& address, EventLoop& loop,
                             std::function<v1::Statistics()> read_statistics)
    : read_statistics_(std::move(read_statistics)), loop_(loop) {
  const MHD_AccessHandlerCallback answer = [](void* self, MHD_Connection* connection, const char* path,
                                              const char* method, const char*, const char*, size_t*, void**) {
    try {
      Page page = static_cast<MetricsServer*>(self)->page_for(method, path);
      const Handle<MHD_Response, MHD_destroy_response> response(
          MHD_create_response_from_buffer(page.text.size(), page.text.data(), MHD_RESPMEM_MUST_COPY));
      if (!response) return MHD_NO;
      MHD_add_response_header(response.get(), MHD_HTTP_HEADER_CONTENT_TYPE,
                              "text/plain; version=0.0.4; charset=utf-8");
      return MHD_queue_response(connection, page.status, response.get());
    } catch (const std::exception&) {
      return MHD_NO;
    }
  };
  server_ =
      MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr, nullptr, answer, this,
                       MHD_OPTION_LISTEN_SOCKET, listen_on(address).release(), MHD_OPTION_CONNECTION_LIMIT,
                       most_connections, MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds, MHD_OPTION_END);
  if (server_ == nullptr) throw Error("cannot start a web server for the metrics on " + address);
}

MetricsServer::~MetricsServer() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_all();
  MHD_stop_daemon(server_);
}

void MetricsServer::take_snapshot() {
  v1::Statistics snapshot = read_statistics_();
  const std::lock_guard lock(mutex_);
  snapshot_ = std::move(snapshot);
  is_asked_ = false;
  changed_.notify_all();
}

std::optional<v1::Statistics> MetricsServer::await_snapshot() {
  std::unique_lock lock(mutex_);
  if (changed_.wait_until(lock, next_snapshot_, [this] { return is_stopping_; })) return std::nullopt;
  snapshot_.reset();
  if (!std::exchange(is_asked_, true)) loop_.post([this] { take_snapshot(); });
  changed_.wait_for(lock, 5s, [this] { return snapshot_ || is_stopping_; });
  next_snapshot_ = steady_now() + least_snapshot_gap;
  return std::exchange(snapshot_, std::nullopt);
}

MetricsServer::Page MetricsServer::page_for(std::string_view method, std::string_view path) {
  if (method != "GET" && method != "HEAD")
    return {MHD_HTTP_METHOD_NOT_ALLOWED, "The metrics can only be read.\n"};
  if (path != "/metrics") return {MHD_HTTP_NOT_FOUND, "The metrics are at /metrics.\n"};
  const std::optional<v1::Statistics> snapshot = await_snapshot();
  if (!snapshot) return {MHD_HTTP_SERVICE_UNAVAILABLE, "The daemon is stopping, or does not answer.\n"};
  return {MHD_HTTP_OK, metrics_text(*snapshot)};
}

}  // namespace v2xauth::io
