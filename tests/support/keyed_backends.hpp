#pragma once

#include "crypto/cpu_keyed_verifier.hpp"
#include "crypto/openssl/backend.hpp"
#include "gpu/gpu_backend.hpp"
#include "gpu/keyed/verifier.hpp"
#include "tests/support/catch.hpp"

namespace v2xauth::test {

/// OpenSSL, the CPU with each set of instructions, and the kernels on the host.
class KeyedBackends {
 public:
  KeyedBackends() {
    all_.emplace_back("openssl", crypto::make_openssl_keyed_verifier());
    for (const crypto::Instructions instructions : crypto::this_processor().instructions) {
      all_.emplace_back("cpu " + std::to_string(static_cast<int>(instructions)),
                        std::make_unique<crypto::CpuKeyedVerifier>(instructions));
    }
    // With little room and small launches, so that keys are dropped and batches split.
    all_.emplace_back(
        "kernels", std::make_unique<gpu::DeviceKeyedVerifier>(
                       *device_, gpu::KeyedOptions{.key_table_bytes = 3 << 20}, 13, std::chrono::minutes(1)));
  }

  template <class Job>
  void expect(const std::vector<Job>& jobs, const std::vector<crypto::Verdict>& expected) {
    for (const auto& [name, verifier] : all_) {
      CAPTURE(name);
      std::vector<crypto::Verdict> verdicts(jobs.size());
      verifier->verify(std::span(jobs), verdicts);
      CHECK(verdicts == expected);
    }
  }

  template <class Job>
  void expect_all(const std::vector<Job>& jobs, crypto::Verdict verdict) {
    expect(jobs, std::vector(jobs.size(), verdict));
  }

 private:
  std::unique_ptr<gpu::Device> device_ = gpu::open_host_device();
  std::vector<std::pair<std::string, std::unique_ptr<crypto::KeyedVerifier>>> all_;
};

}  // namespace v2xauth::test
