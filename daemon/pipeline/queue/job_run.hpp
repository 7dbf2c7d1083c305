#pragma once

#include <tuple>

#include "crypto/backend.hpp"
#include "crypto/keyed_jobs.hpp"
#include "pipeline/queue/waiting_job.hpp"

namespace v2xauth::pipeline {

JobKind kind_of(const crypto::KeyedJob& job);

/// A worker's own copies of jobs of one kind.
class JobRun {
 public:
  size_t size() const { return size_; }
  void clear();
  void add(const crypto::EcdsaJob& job) {
    std::get<std::vector<crypto::EcdsaJob>>(jobs_).push_back(job);
    ++size_;
  }
  void add(const crypto::KeyedJob& job);
  /// After the last add(). The packets may then be freed.
  void copy_data();

  void verify(crypto::Backend& backend, std::span<crypto::Verdict> verdicts);

 private:
  template <class Visit>
  void for_keyed_jobs(const Visit& visit) {
    visit(std::get<std::vector<crypto::RapidJob>>(jobs_));
    visit(std::get<std::vector<crypto::HmacJob>>(jobs_));
    visit(std::get<std::vector<crypto::DkemaJob>>(jobs_));
    visit(std::get<std::vector<crypto::RsaJob>>(jobs_));
    visit(std::get<std::vector<crypto::RareKeyJob>>(jobs_));
  }

  /// All but one are empty.
  std::tuple<std::vector<crypto::EcdsaJob>, std::vector<crypto::RapidJob>, std::vector<crypto::HmacJob>,
             std::vector<crypto::DkemaJob>, std::vector<crypto::RsaJob>, std::vector<crypto::RareKeyJob>>
      jobs_;
  size_t size_ = 0;
  size_t data_bytes_ = 0;
  Bytes data_;
};

}  // namespace v2xauth::pipeline
