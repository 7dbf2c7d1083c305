#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>
#include <thread>

#include "base/handle.hpp"
#include "crypto/search/searcher.hpp"

namespace v2xauth::crypto::search {

using Searchers = std::vector<std::unique_ptr<Searcher>>;

/// Picks the fastest searcher by a short trial. The winner depends on the processor and on the hash.
std::unique_ptr<Searcher> make_fastest_cpu_searcher(const Puzzle& puzzle);

/// Throws Error unless the searcher gives OpenSSL's answers to easy forms of the puzzle.
void check_searcher(Searcher& searcher, Puzzle puzzle);

/// Runs each searcher on its own thread, over ranges of modifiers that take a few hundredths of a second. The
/// result is always the first solution after `start`, so it does not depend on which searchers are used.
class Search : Pinned {
 public:
  struct Status {
    /// This many modifiers, counted from the start, are known not to be solutions.
    uint64_t failed_tries = 0;
    /// If set, the modifier right after the failed tries is the solution.
    bool is_solved = false;
    /// Why searchers have failed since the last status. The other searchers take over their ranges.
    std::vector<std::string> failures;
    bool has_searchers = true;
  };

  Search(Puzzle puzzle, const Modifier& start, Searchers searchers);
  ~Search();

  /// Returns early if the puzzle is solved, or if no searcher is left.
  Status wait_for(std::chrono::milliseconds time);

 private:
  /// A range of modifiers: its offset from the start, and its length.
  using Stretch = std::pair<uint64_t, uint32_t>;

  void work(Searcher& searcher);
  std::optional<Stretch> take_stretch(uint32_t wanted);
  uint64_t failed_tries() const;
  bool is_solved() const { return failed_tries() == solution_; }
  void stop();

  const Puzzle puzzle_;
  const Modifier start_;
  const Searchers searchers_;

  std::mutex mutex_;
  std::condition_variable changed_;
  /// Invariant: every offset below `next_` is done, or is in one of these two sets.
  std::set<Stretch> in_progress_;
  std::set<Stretch> handed_back_;
  uint64_t next_ = 0;
  /// The offset of the earliest solution found so far.
  uint64_t solution_ = UINT64_MAX;
  std::vector<std::string> failures_;
  size_t working_;
  bool is_stopping_ = false;
  std::vector<std::thread> threads_;
};

/// A plain loop over OpenSSL's hash, which uses any SHA instructions. It is the reference, and the baseline
/// for speed.
std::unique_ptr<Searcher> make_openssl_searcher();

}  // namespace v2xauth::crypto::search
