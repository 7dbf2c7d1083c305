#include "tools/cli/cga/cga_search.hpp"

#include <unistd.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "crypto/hash/hash.hpp"
#include "crypto/openssl/random.hpp"
#include "gpu/keyed/devices.hpp"
#include "io/log.hpp"
#include "tools/cli/cga/cga_file.hpp"
#include "tools/cli/common/flag_values.hpp"
#include "tools/cli/common/progress.hpp"
#include "tools/cli/common/stop_signal.hpp"
#include "verifier/backends.hpp"

namespace v2xauth::cli {
namespace {

using namespace std::chrono_literals;
using crypto::search::Modifier;
using crypto::search::Puzzle;

constexpr std::chrono::seconds time_between_saves = 10s;

Modifier modifier_in(std::string_view where, std::string_view hex) {
  const Bytes bytes = hex_flag(where, hex);
  Modifier modifier;
  if (bytes.size() != modifier.size()) throw Error(fmt::format("{}: a modifier has 32 hex digits", where));
  std::ranges::copy(bytes, modifier.begin());
  return modifier;
}

/// The saved progress of a search.
class Bookmark {
 public:
  Bookmark(const Puzzle& puzzle, const CgaGenerateOptions& options)
      : start(options.modifier ? modifier_in("--modifier", *options.modifier)
                               : crypto::random_array<Modifier>()),
        path_(!options.state.empty()
                  ? options.state
                  : fmt::format("{}.{}-sec{}.search", options.key, options.hash, options.sec)),
        puzzle_name_(
            fmt::format("{} {} {}", options.hash, options.sec, to_hex(crypto::sha256(puzzle.rest)))) {
    std::error_code missing;
    if (std::filesystem::exists(path_, missing)) resume(options.modifier.has_value());
  }

  const std::string& path() const { return path_; }

  /// On failure, prints the reason and returns false.
  bool save() {
    const nlohmann::ordered_json json = {{"version", file_version},
                                         {"puzzle", puzzle_name_},
                                         {"start", to_hex(start)},
                                         {"failed_tries", failed_tries},
                                         {"seconds", seconds}};
    try {
      replace_file(path_, as_bytes(json.dump(2) + '\n'));
      return true;
    } catch (const Error& error) {
      if (!std::exchange(has_warned_, true))
        io::log::warning(fmt::format("the search cannot be resumed: {}; see --state", error.what()));
      return false;
    }
  }

  Modifier start;
  uint64_t failed_tries = 0;
  double seconds = 0;

 private:
  void resume(bool has_own_start) {
    const nlohmann::json json = read_json_file(path_, "the state of a search; remove it to start afresh");
    try {
      const Modifier saved_start = modifier_in(path_, json.at("start").get<std::string>());
      if (json.at("puzzle") != puzzle_name_ || (has_own_start && saved_start != start))
        throw Error(path_ + " is of another search; remove it, or give another --state");
      start = saved_start;
      failed_tries = json.at("failed_tries");
      seconds = json.at("seconds");
    } catch (const nlohmann::json::exception&) {
      throw Error(path_ + " is not the state of a search; remove it to start afresh");
    }
    io::log::info(fmt::format("going on after {} tries", failed_tries));
  }

  std::string path_;
  std::string puzzle_name_;
  bool has_warned_ = false;
};

/// Each try has the same chance, so the time still to be expected does not fall as the search goes on.
std::string progress_text(const Puzzle& puzzle, uint64_t tries, double rate) {
  const double mean = std::ldexp(1, static_cast<int>(puzzle.zero_bits));
  return fmt::format(
      "{:.0f}M tries, {:.1f}M a second, {:.0f} s more expected; {:.0f}% of searches end by now",
      1e-6 * static_cast<double>(tries), 1e-6 * rate, mean / rate,
      -100 * std::expm1(-static_cast<double>(tries) / mean));
}

}  // namespace

FoundModifier find_modifier(const Puzzle& puzzle, const CgaGenerateOptions& options) {
  Bookmark bookmark(puzzle, options);
  crypto::search::Searchers searchers =
      open_searchers(options.backend.value_or("auto"), options.threads, puzzle);
  std::vector<std::string> descriptions;
  for (const auto& searcher : searchers) descriptions.push_back(searcher->description());

  const StopSignal stop;
  const uint64_t earlier_tries = bookmark.failed_tries;
  const double earlier_seconds = bookmark.seconds;
  const SteadyTime started = steady_now();
  SteadyTime next_save = started + time_between_saves;
  crypto::search::Search search(puzzle, crypto::search::advanced(bookmark.start, earlier_tries),
                                std::move(searchers));
  for (StatusLine line;;) {
    const crypto::search::Search::Status status = search.wait_for(250ms);
    const double seconds = in_seconds(steady_now() - started);
    bookmark.failed_tries = earlier_tries + status.failed_tries;
    bookmark.seconds = earlier_seconds + seconds;
    for (const std::string& failure : status.failures) io::log::warning("set aside " + failure);
    if (status.is_solved) break;
    if (stop || !status.has_searchers) {
      throw Error(fmt::format("{} after {} tries{}", stop ? "interrupted" : "no device is left",
                              bookmark.failed_tries,
                              bookmark.save() ? "; the same command goes on from there" : ""));
    }
    if (steady_now() >= next_save) {
      bookmark.save();
      next_save = steady_now() + time_between_saves;
    }
    if (status.failed_tries > 0 && (options.progress || isatty(STDERR_FILENO) != 0))
      line.show(
          progress_text(puzzle, bookmark.failed_tries, static_cast<double>(status.failed_tries) / seconds));
  }
  unlink(bookmark.path().c_str());
  return {crypto::search::advanced(bookmark.start, bookmark.failed_tries), bookmark.failed_tries + 1,
          bookmark.seconds, descriptions};
}

crypto::search::Searchers open_device_searchers(const std::string& backend,
                                                const crypto::search::Puzzle& puzzle) {
  crypto::search::Searchers searchers;
  verifier::use_devices(backend, io::log::write, [&](std::unique_ptr<gpu::Device> device) {
    auto searcher = gpu::make_device_searcher(std::move(device));
    check_searcher(*searcher, puzzle);
    searchers.push_back(std::move(searcher));
  });
  return searchers;
}

crypto::search::Searchers open_searchers(const std::string& backend, size_t threads,
                                         const crypto::search::Puzzle& puzzle) {
  crypto::search::Searchers searchers = open_device_searchers(backend, puzzle);
  if (threads == 0 && (backend == "auto" || searchers.empty())) threads = verifier::core_count();
  for (size_t i = 0; i < threads; ++i)
    searchers.push_back(backend == "openssl" ? crypto::search::make_openssl_searcher()
                                             : make_fastest_cpu_searcher(puzzle));
  return searchers;
}

}  // namespace v2xauth::cli
