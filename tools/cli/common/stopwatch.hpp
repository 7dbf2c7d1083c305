#pragma once

#include <algorithm>
#include <ctime>
#include <functional>
#include <vector>

namespace v2xauth::cli {

inline double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// The median ratio of two times that were taken in each round.
inline double speedup(const std::vector<double>& own, const std::vector<double>& peer) {
  std::vector<double> ratios(own.size());
  std::ranges::transform(peer, own, ratios.begin(), std::divides());
  return median(ratios);
}

struct Comparison {
  double seconds_each;
  double openssl_seconds_each;
  double speedup;
};

/// Times OpenSSL and then our code in each round, so that both meet the same load. Returns the medians.
inline Comparison time_in_turn(size_t rounds, const std::function<double()>& time_own,
                               const std::function<double()>& time_openssl) {
  std::vector<double> own;
  std::vector<double> openssl;
  for (size_t round = 0; round < rounds; ++round) {
    openssl.push_back(time_openssl());
    own.push_back(time_own());
  }
  return {median(own), median(openssl), speedup(own, openssl)};
}

/// Seconds for each item. `work` returns how many it did, and runs until `seconds` are up.
template <class Work>
double seconds_per_item(const Work& work, double seconds, clockid_t clock = CLOCK_THREAD_CPUTIME_ID) {
  const double start = seconds_on(clock);
  for (size_t done = 0;;) {
    done += work();
    const double spent = seconds_on(clock) - start;
    if (spent >= seconds) return spent / static_cast<double>(done);
  }
}

}  // namespace v2xauth::cli
