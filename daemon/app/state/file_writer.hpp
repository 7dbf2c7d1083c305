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

/// Replaces and removes files on a thread of its own, so that no packet waits for a disk. What fails is
/// logged, and tried again every second and once more in the destructor.
class FileWriter : Pinned {
 public:
  using Content = std::shared_ptr<const Bytes>;

  /// Null content removes the file. It takes the place of an earlier job for the same path, so the queue has
  /// one job for each file at most. Once it is done, `stand_in` is removed, unless that has been put again
  /// since.
  void put(const std::filesystem::path& path, Content content, const std::filesystem::path& stand_in = {});

 private:
  struct Job {
    std::filesystem::path path;
    Content content;
    std::filesystem::path stand_in;
    bool has_failed = false;
  };

  void run(const std::stop_token& stop);
  /// Returns whether it is done.
  static bool attempt(Job& job);
  bool is_waiting(const std::filesystem::path& path) const;

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<Job> jobs_;
  bool has_news_ = false;
  std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

}  // namespace v2xauth::app
