#include "app/journal/journal_thread.hpp"

#include "app/journal/journal_file.hpp"
#include "base/text.hpp"

namespace v2xauth::app {

JournalThread::JournalThread(std::filesystem::path path, JournalSettings settings)
    : path_(std::move(path)), settings_(std::move(settings)) {
  try {
    open();
  } catch (const DatabaseError& error) {
    give_up_file(error);
  }
  thread_ = std::jthread(std::bind_front(&JournalThread::work, this));
}

JournalThread::~JournalThread() = default;

void JournalThread::add(Task task) {
  constexpr size_t most_with_frames = 16;
  constexpr size_t most_tasks = 128;
  std::unique_lock lock(mutex_);
  const bool loses_frames = tasks_.size() >= most_with_frames && !task.entries.frames.empty();
  const bool is_dropped = tasks_.size() >= most_tasks && !task.answer;
  if (loses_frames) task.entries.frames = {};
  if (!is_dropped) tasks_.push_back(std::move(task));
  lock.unlock();
  has_tasks_.notify_one();
  if (loses_frames || is_dropped)
    backlog_log_.write(LogLevel::warning, [&] {
      return std::string("the disk is too slow for the journal, which loses ") +
             (is_dropped ? "counts" : "frames");
    });
}

void JournalThread::work(const std::stop_token& stop) {
  for (std::unique_lock lock(mutex_); has_tasks_.wait(lock, stop, [this] { return !tasks_.empty(); });
       lock.lock()) {
    const Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    run(task);
  }
}

void JournalThread::open() {
  std::error_code missing;
  if (!file_ || !exists(path_, missing)) {
    file_.reset();
    file_ = std::make_unique<JournalFile>(path_, true);
  }
}

void JournalThread::run(const Task& task) {
  v1::JournalPage page;
  try {
    open();
    file_->add(task.entries);
    if (task.commits) file_->commit(settings_, wall_now());
    if (task.answer) page = file_->read(task.request);
  } catch (const std::exception& error) {
    page.set_problem(printable(give_up_file(error)));
  }
  if (task.answer) task.answer(std::move(page));
}

/// Returns what has happened.
std::string JournalThread::give_up_file(const std::exception& error) {
  file_.reset();
  std::string problem = "cannot keep the journal " + path_.string() + ": " + error.what();
  const auto* const of_database = dynamic_cast<const DatabaseError*>(&error);
  if (of_database != nullptr && (of_database->code == SQLITE_CORRUPT || of_database->code == SQLITE_NOTADB)) {
    std::error_code missing;
    for (const char* part : {"", "-wal"})
      std::filesystem::rename(path_.string() + part, path_.string() + ".damaged" + part, missing);
    problem += "; it is set aside with .damaged after its name, and a new one is started";
  }
  failure_log_.write(LogLevel::warning, [&] { return problem; });
  return problem;
}

}  // namespace v2xauth::app
