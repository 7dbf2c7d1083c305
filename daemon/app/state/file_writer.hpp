#pragma once

#include <condition_variable>
#include <deque>
#include <filesystem>
#include <memory>
#include <mutex>
#include <thread>

#include "base/bytes.hpp"
#include "base/handle.hpp"

namespace v2xauth::app {

/// Replaces and removes files on a thread of its own, so that no packet waits for a disk. A failed job is
/// logged, and retried every second and once more on destruction.
class FileWriter : Pinned {
 public:
  using Content = std::shared_ptr<const Bytes>;

  /// Queues a write, or a removal if `content` is null. The job replaces any earlier one for the same path.
  /// When it succeeds, the fallback file `stand_in` is removed, unless that has been queued again since.
  void put(const std::filesystem::path& path, Content content, const std::filesystem::path& stand_in = {});

 private:
  struct Job {
    std::filesystem::path path;
    Content content;
    std::filesystem::path stand_in;
    bool has_failed = false;
  };

  void run(const std::stop_token& stop);
  /// Returns whether the job succeeded.
  static bool attempt(Job& job);
  bool is_waiting(const std::filesystem::path& path) const;

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<Job> jobs_;
  bool has_news_ = false;
  std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

}  // namespace v2xauth::app
