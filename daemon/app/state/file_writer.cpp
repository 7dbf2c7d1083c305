#include "app/state/file_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "io/log.hpp"

namespace v2xauth::app {

namespace fs = std::filesystem;

void FileWriter::put(const fs::path& path, Content content, const fs::path& stand_in) {
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(jobs_, [&](const Job& job) { return job.path == path; });
    jobs_.push_back({path, std::move(content), stand_in});
    has_news_ = true;
  }
  wake_.notify_one();
}

bool FileWriter::is_waiting(const fs::path& path) const {
  return std::ranges::count(jobs_, path, &Job::path) > 0;
}

void FileWriter::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  for (bool is_last_round = false; !is_last_round;) {
    const auto has_news = [this] { return has_news_; };
    jobs_.empty() ? wake_.wait(lock, stop, has_news)
                  : wake_.wait_for(lock, stop, std::chrono::seconds(1), has_news);
    has_news_ = false;
    is_last_round = stop.stop_requested();
    std::deque<Job> round = std::exchange(jobs_, {});
    for (; !round.empty(); round.pop_front()) {
      Job& job = round.front();
      lock.unlock();
      const bool is_done = attempt(job);
      lock.lock();
      if (is_waiting(job.path)) continue;
      if (!is_done) {
        jobs_.push_back(job);
      } else if (!job.stand_in.empty()) {
        // A stand-in whose own write has failed is no longer needed either.
        std::erase_if(jobs_,
                      [&](const Job& other) { return other.path == job.stand_in && other.has_failed; });
        if (!is_waiting(job.stand_in)) round.push_back({job.stand_in});
      }
    }
  }
  for (const Job& job : jobs_)
    io::log::error(fmt::format("the next start will lack what was meant for {}", job.path.string()));
}

bool FileWriter::attempt(Job& job) {
  try {
    if (job.content) {
      replace_file(job.path, *job.content);
    } else {
      fs::remove(draft_of(job.path));
      fs::remove(job.path);
    }
  } catch (const std::exception& error) {
    if (!std::exchange(job.has_failed, true))
      io::log::error(
          fmt::format("{}; a restart would lose it, so it is tried again every second", error.what()));
    return false;
  }
  if (job.has_failed) io::log::info(fmt::format("{} is saved now", job.path.string()));
  return true;
}

}  // namespace v2xauth::app
