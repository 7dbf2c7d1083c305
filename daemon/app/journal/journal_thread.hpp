#pragma once

#include <condition_variable>
#include <deque>
#include <filesystem>
#include <functional>
#include <thread>

#include "app/journal/entries.hpp"
#include "app/journal/settings.hpp"
#include "io/log.hpp"
#include "v2xauth.pb.h"

namespace v2xauth::app {

class JournalFile;

/// Does all of the journal's work on the disk, so that no message waits for it. Whatever fails costs only the
/// entries since the last commit, and the file is opened again for the next.
class JournalThread {
 public:
  struct Task {
    JournalEntries entries;
    bool commits = false;
    /// If `answer` is set, it gets the page for `request` after the entries are added, on the journal's
    /// thread.
    v1::GetJournal request;
    std::function<void(v1::JournalPage)> answer;
  };

  /// Throws Error if the journal is of a later version.
  JournalThread(std::filesystem::path path, JournalSettings settings);
  /// Finishes the tasks that are waiting.
  ~JournalThread();

  /// If the disk is far behind, the task loses its frames. If it is stuck, the task is dropped.
  void add(Task task);

 private:
  void work(const std::stop_token& stop);
  void run(const Task& task);
  void open();
  std::string give_up_file(const std::exception& error);

  std::filesystem::path path_;
  JournalSettings settings_;
  std::unique_ptr<JournalFile> file_;
  io::log::RateLimited failure_log_;
  io::log::RateLimited backlog_log_;

  std::mutex mutex_;
  std::condition_variable_any has_tasks_;
  std::deque<Task> tasks_;
  std::jthread thread_;
};

}  // namespace v2xauth::app
