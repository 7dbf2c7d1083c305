#pragma once

#include <map>

#include "crypto/keyed_jobs.hpp"
#include "gpu/gpu_backend.hpp"
#include "gpu/keyed/workbench.hpp"

namespace v2xauth::gpu {

/// Verifies keyed jobs on a device, which must outlive it. Rapid keys' tables are cached on the device.
class DeviceKeyedVerifier final : public crypto::KeyedVerifier {
 public:
  DeviceKeyedVerifier(Device& device, const KeyedOptions& options, size_t jobs_per_launch,
                      std::chrono::milliseconds time_limit);

  Workbench& workbench() { return bench_; }

  bool takes_secrets() const override { return options_.takes_secrets; }
  bool takes_rapid() const override { return options_.takes_public_keys; }
  void verify(std::span<const crypto::RapidJob> jobs, std::span<crypto::Verdict> verdicts) override;
  void verify(std::span<const crypto::HmacJob> jobs, std::span<crypto::Verdict> verdicts) override;
  void verify(std::span<const crypto::DkemaJob> jobs, std::span<crypto::Verdict> verdicts) override;
  void verify(std::span<const crypto::RsaJob> jobs, std::span<crypto::Verdict> verdicts) override;

 private:
  using Key = std::shared_ptr<const crypto::RapidKey>;

  /// Uploads the key unless it is on the device already. Returns false if there is no room.
  bool make_resident(const Key& key);
  /// Both launch the jobs in `chosen_`.
  void launch_rapid(std::span<const crypto::RapidJob> jobs, std::span<crypto::Verdict> verdicts);
  void launch_rsa(std::span<const crypto::RsaJob> jobs, std::span<crypto::Verdict> verdicts, size_t digits);
  /// Waits for the launch, writes its verdicts, and clears `chosen_`.
  void collect(std::span<crypto::Verdict> verdicts);
  template <class Job>
  void verify_macs(std::span<const Job> jobs, std::span<crypto::Verdict> verdicts, Kernel kernel,
                   size_t words);

  Workbench bench_;
  KeyedOptions options_;
  std::map<Key, u32> places_;
  size_t next_place_ = HASH_CONSTANT_DIGITS;
  /// The batch indices of the next launch. The jobs have keys of one size, and any Rapid key is uploaded.
  std::vector<size_t> chosen_;
};

/// Writes the words that rapid_verify and rapid_multiply share.
void pack_entries(Words job, size_t key_place, size_t positions, const crypto::RapidEntries& entries);

}  // namespace v2xauth::gpu
