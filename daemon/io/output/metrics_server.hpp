#pragma once

#include <condition_variable>
#include <mutex>

#include "io/loop/event_loop.hpp"
#include "v2xauth.pb.h"

struct MHD_Daemon;

namespace v2xauth::io {

/// Serves /metrics by HTTP, on a thread of its own. The loop only takes a snapshot for it, so a slow scraper
/// cannot hold up a packet.
class MetricsServer : Pinned {
 public:
  /// Throws an Error that names the address.
  MetricsServer(const std::string& address, EventLoop& loop, std::function<v1::Statistics()> read_statistics);
  ~MetricsServer();

 private:
  struct Page {
    unsigned status;
    std::string text;
  };

  void take_snapshot();
  /// Absent if the loop does not answer.
  std::optional<v1::Statistics> await_snapshot();
  Page page_for(std::string_view method, std::string_view path);

  std::function<v1::Statistics()> read_statistics_;
  EventLoop& loop_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<v1::Statistics> snapshot_;
  bool is_asked_ = false;
  bool is_stopping_ = false;

  MHD_Daemon* server_ = nullptr;
  /// Only the web server's thread uses this.
  SteadyTime next_snapshot_;
};

}  // namespace v2xauth::io
