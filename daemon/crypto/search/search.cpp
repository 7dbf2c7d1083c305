#include "crypto/search/search.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/time.hpp"

namespace v2xauth::crypto::search {
namespace {

constexpr uint32_t first_stretch = 1 << 12;
constexpr uint32_t longest_stretch = 1 << 30;
constexpr std::chrono::milliseconds time_per_stretch(20);

}  // namespace

std::unique_ptr<Searcher> make_fastest_cpu_searcher(const Puzzle& puzzle) {
  const Puzzle hard{puzzle.algorithm, puzzle.rest, 32};
  Searchers all = make_lane_searchers();
  all.push_back(make_openssl_searcher());
  std::vector best_times(all.size(), SteadyTime::duration::max());
  // Take the best of several runs, since any may be preempted. Each searcher's runs are long and consecutive,
  // since Intel's wide vector units are slow until they have warmed up.
  constexpr size_t turns = 4;
  for (size_t turn = 0; turn < turns * all.size(); ++turn) {
    const SteadyTime start = steady_now();
    all[turn / turns]->find(hard, {}, 4096);
    best_times[turn / turns] = std::min(best_times[turn / turns], steady_now() - start);
  }
  return std::move(all[std::ranges::min_element(best_times) - best_times.begin()]);
}

void check_searcher(Searcher& searcher, Puzzle puzzle) {
  constexpr uint32_t count = 3000;
  for (const unsigned zero_bits : {6, 10, 32}) {
    puzzle.zero_bits = zero_bits;
    const Modifier first = {
        static_cast<uint8_t>(zero_bits), 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
    if (searcher.find(puzzle, first, count) != make_openssl_searcher()->find(puzzle, first, count))
      throw Error("it fails its self-test: a search gives another answer than OpenSSL's");
  }
}

Search::Search(Puzzle puzzle, const Modifier& start, Searchers searchers)
    : puzzle_(std::move(puzzle)),
      start_(start),
      searchers_(std::move(searchers)),
      working_(searchers_.size()) {
  try {
    for (const auto& searcher : searchers_) threads_.emplace_back([this, &searcher] { work(*searcher); });
  } catch (const std::system_error& error) {
    stop();
    throw Error(std::string("cannot start a thread: ") + error.what());
  }
}

Search::~Search() { stop(); }

void Search::stop() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

Search::Status Search::wait_for(std::chrono::milliseconds time) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, time, [this] { return is_solved() || working_ == 0; });
  return {failed_tries(), is_solved(), std::exchange(failures_, {}), working_ > 0};
}

uint64_t Search::failed_tries() const {
  uint64_t least = std::min(next_, solution_);
  for (const std::set<Stretch>* open : {&in_progress_, &handed_back_}) {
    if (!open->empty()) least = std::min(least, open->begin()->first);
  }
  return least;
}

/// Waits while no range is left, since a searcher that fails hands its range back.
std::optional<Search::Stretch> Search::take_stretch(uint32_t wanted) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return is_stopping_ || !handed_back_.empty() || next_ < solution_; });
  if (is_stopping_) return std::nullopt;
  Stretch stretch;
  if (handed_back_.empty()) {
    const uint64_t before_carry = (uint64_t{1} << 32) - last_word(advanced(start_, next_));
    stretch = {next_, static_cast<uint32_t>(std::min<uint64_t>(wanted, before_carry))};
    next_ += stretch.second;
  } else {
    stretch = handed_back_.extract(handed_back_.begin()).value();
    if (stretch.second > wanted) handed_back_.emplace(stretch.first + wanted, stretch.second - wanted);
    stretch.second = std::min(stretch.second, wanted);
  }
  in_progress_.insert(stretch);
  return stretch;
}

void Search::work(Searcher& searcher) {
  uint32_t wanted = first_stretch;
  while (const std::optional<Stretch> stretch = take_stretch(wanted)) {
    const SteadyTime started = steady_now();
    const Modifier first = advanced(start_, stretch->first);
    std::optional<uint32_t> found;
    std::optional<std::string> failure;
    try {
      found = searcher.find(puzzle_, first, stretch->second);
      if (found && !make_openssl_searcher()->find(puzzle_, advanced(first, *found), 1))
        throw Error("it found a modifier that does not fit");
    } catch (const std::exception& error) {
      failure = searcher.description() + ": " + error.what();
    }
    if (steady_now() - started < time_per_stretch) wanted = std::min(2 * wanted, longest_stretch);

    const std::scoped_lock lock(mutex_);
    in_progress_.erase(*stretch);
    if (failure) {
      handed_back_.insert(*stretch);
      failures_.push_back(*failure);
      --working_;
    } else if (found) {
      solution_ = std::min(solution_, stretch->first + *found);
    }
    changed_.notify_all();
    if (failure) return;
  }
}

}  // namespace v2xauth::crypto::search
