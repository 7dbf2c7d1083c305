#include "crypto/job_run.hpp"

#include "base/error.hpp"
#include "crypto/openssl/backend.hpp"

namespace v2xauth::crypto {

void JobRun::clear() {
  if (size_ > 0) for_each_type([](auto& jobs) { jobs.clear(); });
  size_ = data_bytes_ = 0;
}

void JobRun::add(const Job& job) {
  std::visit(
      [this]<class Type>(const Type& typed) {
        if constexpr (!std::is_empty_v<Type>) std::get<std::vector<Type>>(jobs_).push_back(typed);
        if constexpr (requires { typed.data; }) data_bytes_ += typed.data.size();
      },
      job);
  ++size_;
}

void JobRun::copy_data() {
  if (data_.size() < data_bytes_) data_.resize(data_bytes_);
  uint8_t* next = data_.data();
  for_each_type([&]<class Type>(std::vector<Type>& jobs) {
    if constexpr (!std::is_same_v<Type, EcdsaJob>) {
      for (Type& job : jobs) {
        std::ranges::copy(job.data, next);
        job.data = {next, job.data.size()};
        next += job.data.size();
      }
    }
  });
}

void JobRun::verify(Backend& backend, std::span<Verdict> verdicts) {
  for_each_type([&]<class Type>(const std::vector<Type>& jobs) {
    if (jobs.empty()) return;
    if constexpr (std::is_same_v<Type, EcdsaJob>) {
      backend.verify(jobs, verdicts);
    } else if constexpr (std::is_same_v<Type, RareKeyJob>) {
      std::ranges::transform(jobs, verdicts.begin(), verify_with_openssl);
    } else {
      if (backend.keyed() == nullptr) throw Error("it got jobs of a kind that it cannot do");
      backend.keyed()->verify(std::span(jobs), verdicts);
    }
  });
}

}  // namespace v2xauth::crypto
