#pragma once

#include <tuple>
#include <vector>

#include "crypto/job_kind.hpp"

namespace v2xauth::crypto {

/// A worker's own copies of jobs of one kind, stored contiguously as a back end takes them.
class JobRun {
 public:
  size_t size() const { return size_; }
  void clear();
  void add(const Job& job);
  /// Copies the bytes that the jobs point to, after the last add(). The packets may then be freed.
  void copy_data();

  /// `verdicts` is complete after collect().
  void submit(Backend& backend, std::vector<Verdict>& verdicts);
  void collect(Backend& backend) const;

 private:
  template <class Variant>
  struct Vectors;
  template <class... Jobs>
  struct Vectors<std::variant<std::monostate, Jobs...>> {
    using Type = std::tuple<std::vector<Jobs>...>;
  };

  template <class Visit>
  void for_each_type(const Visit& visit) {
    std::apply([&](auto&... jobs) { (visit(jobs), ...); }, jobs_);
  }

  /// A vector for each type of job. All but one are empty.
  Vectors<Job>::Type jobs_;
  size_t size_ = 0;
  size_t data_bytes_ = 0;
  Bytes data_;
};

}  // namespace v2xauth::crypto
